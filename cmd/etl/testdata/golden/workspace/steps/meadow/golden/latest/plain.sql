FROM snapshot.plain
