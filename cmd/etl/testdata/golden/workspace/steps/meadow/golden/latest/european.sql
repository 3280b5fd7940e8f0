FROM snapshot.european
