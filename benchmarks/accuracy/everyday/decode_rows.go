// cause: copying. Ranging by value copies a large column description for every cell; fixed, a pointer to it.
// After https://github.com/microsoft/go-mssqldb/pull/316
package main

import (
	"fmt"
	"math/rand"
	"os"
)

type Column struct {
	Name      string
	Width     int
	Collation [256]uint16
	Default   [384]byte
}

func (c *Column) Decode(row []byte) (int, []byte) {
	value := 0
	for _, b := range row[:c.Width] {
		value = value<<8 | int(c.Collation[b])
	}
	return value, row[c.Width:]
}

func addRow(columns []Column, row []byte, totals []int) {
	for i, column := range columns { // HERE
		var value int
		value, row = column.Decode(row)
		totals[i] += value
	}
}

func addRowInPlace(columns []Column, row []byte, totals []int) {
	for i := range columns {
		var value int
		value, row = columns[i].Decode(row)
		totals[i] += value
	}
}

func main() {
	add := addRow
	if len(os.Args) > 1 && os.Args[1] == "fixed" {
		add = addRowInPlace
	}
	columns, rowSize := make([]Column, 24), 0
	for i := range columns {
		columns[i] = Column{Name: fmt.Sprint("field", i), Width: 1 + i%2}
		for b := range columns[i].Collation {
			columns[i].Collation[b] = uint16(b ^ i)
		}
		rowSize += columns[i].Width
	}
	random := rand.New(rand.NewSource(5))
	page, totals := make([]byte, rowSize*1000), make([]int, len(columns))
	for received := 0; received < 2000; received++ {
		random.Read(page)
		for at := 0; at < len(page); at += rowSize {
			add(columns, page[at:at+rowSize], totals)
		}
	}
	fmt.Println(totals)
}
