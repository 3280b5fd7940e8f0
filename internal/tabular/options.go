package tabular

// Options are a descriptor's `read:` keys. Most files need none.
type Options struct {
	Layout `yaml:",inline"`
	Tables map[string]Layout `yaml:"tables" json:"tables,omitempty" doc:"Several tables in one file, by name. Each takes the other keys of read, and inherits those set beside tables."`
}

// Layout says where one table is in a file, and how its values are spelled.
type Layout struct {
	Format       string            `yaml:"format" json:"format,omitempty" doc:"csv, tsv, json, jsonl, parquet or xlsx, where the extension does not say."`
	Member       string            `yaml:"member" json:"member,omitempty" doc:"The file inside a zip. A glob stacks its matches."`
	Sheet        string            `yaml:"sheet" json:"sheet,omitempty" doc:"The sheet of a workbook. A glob stacks its matches."`
	SourceColumn string            `yaml:"source_column" json:"source_column,omitempty" doc:"The name of the column that says which match of a glob a row came from. Default: sheet or member."`
	Range        string            `yaml:"range" json:"range,omitempty" doc:"The cells of the table, header included, such as B4:F120, B4:F or 4:120."`
	Header       *int              `yaml:"header" json:"header,omitempty" doc:"The number of the row that holds the column names, as a spreadsheet shows it; 0 if there is none."`
	HeaderRows   int               `yaml:"header_rows" json:"header_rows,omitempty" doc:"How many rows the header takes. Their texts are joined. Default: 1."`
	Footer       int               `yaml:"footer" json:"footer,omitempty" doc:"How many rows of notes to leave out at the end, not counting empty rows."`
	Records      string            `yaml:"records" json:"records,omitempty" doc:"Where the list of records is in a JSON document: keys and positions from 0, joined by /, such as data/items or 1."`
	Delimiter    string            `yaml:"delimiter" json:"delimiter,omitempty" doc:"The character between the fields of a CSV file."`
	Encoding     string            `yaml:"encoding" json:"encoding,omitempty" doc:"The encoding of a text file that is not UTF-8, UTF-16 or Windows-1252, such as shift_jis."`
	Decimal      string            `yaml:"decimal" json:"decimal,omitempty" doc:"The decimal mark: a point or a comma."`
	DateFormat   string            `yaml:"date_format" json:"date_format,omitempty" doc:"How dates are spelled, such as %d/%m/%Y."`
	Missing      []string          `yaml:"missing" json:"missing,omitempty" doc:"Texts that stand for no value, such as '..' or 'n/a'."`
	Types        map[string]string `yaml:"types" json:"types,omitempty" doc:"Types by snake-case column name: text, integer, number, boolean, date or timestamp."`
}
