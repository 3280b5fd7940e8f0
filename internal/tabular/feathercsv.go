package tabular

import (
	"fmt"
	"strings"

	"github.com/etl/etl/internal/platform/duck"
)

// csvFile is the rows of a Feather file as text, of which nothing is left for DuckDB to detect.
type csvFile struct {
	path    string
	longest int // no record has more bytes
	size    int64
}

func (f csvFile) read(columns []duck.Column) string {
	var fields []string
	for _, c := range columns {
		fields = append(fields, duck.Literal(c.Name)+": '"+c.Type+"'")
	}
	// DuckDB's own buffer takes longer to set up than a small file to read.
	line := int64(f.longest) + 1024
	buffer := max(4*line, min(f.size+line, 8<<20))
	return fmt.Sprintf(`read_csv(%s, auto_detect=false, header=false, delim=',', quote='"', escape='"', new_line='\n', `+
		`compression='none', hive_partitioning=false, max_line_size=%d, buffer_size=%d, allow_quoted_nulls=false, columns={%s})`,
		duck.File(f.path), line, buffer, strings.Join(fields, ", "))
}
