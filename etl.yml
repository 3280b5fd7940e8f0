# Read-only sources of snapshots, tried after the store. This one holds made-up samples.
mirrors: [snapshots/samples]
