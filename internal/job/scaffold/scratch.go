package scaffold

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/workspace"
)

// scratchDB is a database in which to look at a new file, with a folder for whatever is unpacked from it.
type scratchDB struct {
	conn *duck.Conn
	dir  string
}

func openScratchDB(ctx context.Context, ws *workspace.Workspace) (scratchDB, error) {
	dir, err := os.MkdirTemp("", "etl-new-")
	if err != nil {
		return scratchDB{}, err
	}
	conn, err := duck.Open(ctx, duck.Options{Memory: ws.Settings.MemoryBytes(), Spill: filepath.Join(dir, "spill")})
	if err != nil {
		return scratchDB{}, errors.Join(err, os.RemoveAll(dir))
	}
	return scratchDB{conn, dir}, nil
}

// close ignores errors, since the database holds nothing worth keeping.
func (db scratchDB) close() {
	_ = db.conn.Close()
	_ = os.RemoveAll(db.dir)
}
