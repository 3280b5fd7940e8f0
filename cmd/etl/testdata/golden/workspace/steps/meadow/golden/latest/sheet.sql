FROM snapshot.sheet
