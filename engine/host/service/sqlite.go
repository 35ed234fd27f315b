package service

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
)

// This reads SQLite's file format (sqlite.org/fileformat.html) just far enough to count and
// digest rows. The library would add minutes to a build, and would take locks in the app's files.

var (
	sqliteMagic  = []byte("SQLite format 3\x00")
	errNotSQLite = errors.New("not a whole SQLite database")
)

const (
	sqliteHeader = 100
	// The kinds of b-tree page. A table WITHOUT ROWID is kept as an index.
	indexInterior, tableInterior, indexLeaf, tableLeaf = 2, 5, 10, 13
)

type sqliteFile struct {
	pages  map[uint32][]byte
	usable int
}

// sqliteTables digests a database as it stands with the commits in its write-ahead log.
func sqliteTables(file, log []byte) (found tables, err error) {
	// The app may be writing the file, so any offset in it may lead nowhere.
	defer func() {
		if recover() != nil {
			found, err = nil, errNotSQLite
		}
	}()
	if !bytes.HasPrefix(file, sqliteMagic) {
		return nil, errNotSQLite
	}
	size := int(file[16])<<8 | int(file[17])<<16
	if size == 0 {
		return nil, errNotSQLite
	}
	f := sqliteFile{pages: map[uint32][]byte{}, usable: size - int(file[20])}
	for i := range len(file) / size {
		f.pages[uint32(i+1)] = file[i*size : (i+1)*size]
	}
	f.replay(log, size)
	found = tables{}
	f.walk(1, func(_, record []byte) {
		columns := sqliteColumns(record)
		name, root := string(columns[1]), uint32(0)
		for _, b := range columns[3] {
			root = root<<8 | uint32(b)
		}
		if string(columns[0]) == "table" && root != 0 && !strings.HasPrefix(name, "sqlite_") {
			found.add(name, 0, "")
			f.walk(root, func(id, row []byte) { found.add(name, 1, string(id)+string(row)) })
		}
	})
	return found, nil
}

func (f sqliteFile) replay(log []byte, size int) {
	const logHeader, frameHeader = 32, 24
	committed := logHeader
	for at := logHeader; at+frameHeader+size <= len(log) && bytes.Equal(log[at+8:at+16], log[16:24]); at += frameHeader + size {
		if binary.BigEndian.Uint32(log[at+4:]) != 0 {
			committed = at + frameHeader + size
		}
	}
	for at := logHeader; at < committed; at += frameHeader + size {
		f.pages[binary.BigEndian.Uint32(log[at:])] = log[at+frameHeader : at+frameHeader+size]
	}
}

// take gives a page only once, so that a damaged file cannot lead in a circle.
func (f sqliteFile) take(number uint32) []byte {
	defer delete(f.pages, number)
	return f.pages[number]
}

// walk visits each row of a b-tree.
func (f sqliteFile) walk(number uint32, visit func(id, record []byte)) {
	page := f.take(number)
	header := page
	if number == 1 {
		header = page[sqliteHeader:]
	}
	kind, pointers := header[0], header[8:]
	interior := kind == indexInterior || kind == tableInterior
	if interior {
		f.walk(binary.BigEndian.Uint32(header[8:]), visit)
		pointers = header[12:]
	}
	for i := range int(binary.BigEndian.Uint16(header[3:])) {
		cell := page[binary.BigEndian.Uint16(pointers[2*i:]):]
		if interior {
			f.walk(binary.BigEndian.Uint32(cell), visit)
			cell = cell[4:]
		}
		if kind == tableInterior {
			continue
		}
		length, cell := sqliteVarint(cell)
		id, most := cell[:0], (f.usable-12)*64/255-23
		if kind == tableLeaf {
			_, rest := sqliteVarint(cell)
			id, cell, most = cell[:len(cell)-len(rest)], rest, f.usable-35
		}
		visit(id, f.payload(cell, length, most))
	}
}

// payload follows a record that is longer than most into its overflow pages.
func (f sqliteFile) payload(cell []byte, length, most int) []byte {
	if length <= most {
		return cell[:length]
	}
	least := (f.usable-12)*32/255 - 23
	local := least + (length-least)%(f.usable-4)
	if local > most {
		local = least
	}
	record := bytes.Clone(cell[:local])
	for link := cell[local:]; len(record) < length; {
		link = f.take(binary.BigEndian.Uint32(link))
		record = append(record, link[4:f.usable]...)
	}
	return record[:length]
}

func sqliteVarint(b []byte) (value int, rest []byte) {
	for i := range 8 {
		if value = value<<7 | int(b[i]&0x7f); b[i] < 0x80 {
			return value, b[i+1:]
		}
	}
	return value<<8 | int(b[8]), b[9:]
}

// sqliteColumns gives the bytes of each value in a record.
func sqliteColumns(record []byte) (columns [][]byte) {
	length, rest := sqliteVarint(record)
	types, values := record[len(record)-len(rest):length], record[length:]
	for len(types) > 0 {
		var serial int
		serial, types = sqliteVarint(types)
		size := (serial - 12) / 2
		if serial < 12 {
			size = []int{0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0}[serial]
		}
		columns, values = append(columns, values[:size]), values[size:]
	}
	return columns
}
