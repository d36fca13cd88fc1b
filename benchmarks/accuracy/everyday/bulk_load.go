// cause: disk-sync. A bulk load syncs after every record; fixed, after every thousand.
// After https://github.com/boltdb/bolt/pull/225
package main

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func put(file *os.File, value []byte, commit bool) {
	record := binary.LittleEndian.AppendUint32(nil, uint32(len(value)))
	record = binary.LittleEndian.AppendUint32(record, crc32.ChecksumIEEE(value))
	_, err := file.Write(append(record, value...))
	check(err)
	if commit {
		check(file.Sync()) // HERE
	}
}

func main() {
	batch := 1
	if len(os.Args) > 1 && os.Args[1] == "fixed" {
		batch = 1000
	}
	file, err := os.CreateTemp("/var/tmp", "users")
	check(err)
	defer os.Remove(file.Name())
	for id := 1; id <= 3000; id++ {
		value, err := json.Marshal(map[string]any{"id": id, "name": fmt.Sprint("user", id), "plan": id % 3})
		check(err)
		put(file, value, id%batch == 0)
	}
	stored, err := os.ReadFile(file.Name())
	check(err)
	fmt.Println(len(stored), crc32.ChecksumIEEE(stored))
}
