FROM snapshot.records
