"""One reader for each format of file. Each gives Arrow columns, and knows no flag's meaning."""
