package journal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"maps"
	"os"
)

// This file reads rows straight from the pages of a journal, as https://sqlite.org/fileformat2.html describes them.
// SQLite itself cannot reach a sound page once the page that leads to it is damaged.

const (
	pageSize  = 4096
	walSuffix = "-wal"
	shmSuffix = "-shm"
)

// The kinds of page that hold rows. A table without a rowid is stored as an index.
const (
	indexInterior = 0x02
	indexLeaf     = 0x0a
	tableLeaf     = 0x0d
)

// pages is a database file with its write-ahead log.
type pages struct {
	main, log *os.File
	count     uint32
	// logged has the offset of the newest copy of each page in the log.
	logged map[uint32]int64
}

func openPages(path string) (*pages, error) {
	main, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	size, err := main.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, errors.Join(err, main.Close())
	}
	p := &pages{main: main, count: uint32(size / pageSize), logged: map[uint32]int64{}}
	if log, err := os.Open(path + walSuffix); err == nil {
		p.log = log
		p.readLog()
	}
	return p, nil
}

func (p *pages) close() {
	_ = p.main.Close()
	if p.log != nil {
		_ = p.log.Close()
	}
}

// readLog takes in the committed frames. A frame with another salt than the log's is left over from an earlier log.
func (p *pages) readLog() {
	var header [32]byte
	var frame [24]byte
	_, _ = p.log.ReadAt(header[:], 0) // a log without a header has no frames either
	uncommitted := map[uint32]int64{}
	for at := int64(len(header)); ; at += int64(len(frame)) + pageSize {
		if _, err := p.log.ReadAt(frame[:], at); err != nil || !bytes.Equal(frame[8:16], header[16:24]) {
			return
		}
		uncommitted[binary.BigEndian.Uint32(frame[:])] = at + int64(len(frame))
		if count := binary.BigEndian.Uint32(frame[4:]); count != 0 {
			maps.Copy(p.logged, uncommitted)
			clear(uncommitted)
			p.count = max(p.count, min(count, p.count+uint32(len(p.logged))))
		}
	}
}

// read gives zeros for what the disk cannot give.
func (p *pages) read(number uint32) []byte {
	page := make([]byte, pageSize)
	if at, ok := p.logged[number]; ok {
		_, _ = p.log.ReadAt(page, at)
	} else {
		_, _ = p.main.ReadAt(page, (int64(number)-1)*pageSize)
	}
	return page
}

// free lists the pages that are not in use, which can still hold old copies of rows.
func (p *pages) free() map[uint32]bool {
	const firstTrunkAt, trunkHeader = 32, 8
	free, first := map[uint32]bool{}, p.read(1)
	for trunk := binary.BigEndian.Uint32(first[firstTrunkAt:]); trunk > 1 && trunk <= p.count && !free[trunk]; {
		page := p.read(trunk)
		leaves := binary.BigEndian.Uint32(page[4:])
		if leaves > (pageSize-trunkHeader)/4 {
			break
		}
		for i := range leaves {
			free[binary.BigEndian.Uint32(page[trunkHeader+4*i:])] = true
		}
		free[trunk], trunk = true, binary.BigEndian.Uint32(page)
	}
	return free
}

// rawRow is a row of some table or index. No page says which, so the shape has to.
type rawRow struct {
	inIndex bool
	rowid   int64
	// shape has a letter for each value: n for nil, i for an int64 and t for a string.
	shape  string
	values []any
}

// rows yields every row that can be read. It leaves out the first page, which holds only the schema.
func (p *pages) rows() iter.Seq[rawRow] {
	return func(yield func(rawRow) bool) {
		free := p.free()
		for number := uint32(2); number <= p.count; number++ {
			page := p.read(number)
			kind, header, childPointer := page[0], 8, 0
			if kind == indexInterior {
				header, childPointer = 12, 4
			} else if kind != indexLeaf && kind != tableLeaf {
				continue
			}
			for i := 0; !free[number] && i < int(binary.BigEndian.Uint16(page[3:])) && header+2*i < pageSize; i++ {
				at := min(int(binary.BigEndian.Uint16(page[header+2*i:]))+childPointer, pageSize)
				if row, ok := p.readCell(page[at:], kind != tableLeaf); ok && !yield(row) {
					return
				}
			}
		}
	}
}

func (p *pages) readCell(cell []byte, inIndex bool) (row rawRow, ok bool) {
	const leastLocal, overflowRoom = (pageSize-12)*32/255 - 23, pageSize - 4
	mostLocal := int64((pageSize-12)*64/255 - 23)
	size, cell := varint(cell)
	if row.inIndex = inIndex; !inIndex {
		row.rowid, cell = varint(cell)
		mostLocal = pageSize - 35
	}
	local, pointer := size, int64(0)
	if size > mostLocal {
		if local, pointer = leastLocal+(size-leastLocal)%overflowRoom, 4; local > mostLocal {
			local = leastLocal
		}
	}
	if size <= 0 || size > int64(p.count)*pageSize || local+pointer > int64(len(cell)) {
		return row, false
	}
	payload := bytes.Clone(cell[:local])
	for link := cell[local:]; int64(len(payload)) < size; payload = append(payload, link[4:]...) {
		next := binary.BigEndian.Uint32(link)
		if next < 2 || next > p.count {
			return row, false
		}
		link = p.read(next)
	}
	ok = row.decode(payload[:size])
	return row, ok
}

// decode is false for a record that is cut short, or has a type that no column of the journal has.
func (r *rawRow) decode(record []byte) bool {
	const null, zero, one, firstText = 0, 8, 9, 13
	integerSizes := [...]int{1: 1, 2, 3, 4, 6, 8}
	headerSize, rest := varint(record)
	start := int64(len(record) - len(rest))
	if headerSize < start || headerSize > int64(len(record)) {
		return false
	}
	for types, body := record[start:headerSize], record[headerSize:]; len(types) > 0; {
		var serial int64
		switch serial, types = varint(types); {
		case serial == null:
			r.add("n", nil)
		case serial == zero, serial == one:
			r.add("i", serial-zero)
		case serial > 0 && serial < int64(len(integerSizes)) && integerSizes[serial] <= len(body):
			number := int64(int8(body[0]))
			for _, b := range body[1:integerSizes[serial]] {
				number = number<<8 | int64(b)
			}
			r.add("i", number)
			body = body[integerSizes[serial]:]
		case serial >= firstText && serial%2 == 1 && (serial-firstText)/2 <= int64(len(body)):
			length := (serial - firstText) / 2
			r.add("t", string(body[:length]))
			body = body[length:]
		default:
			return false
		}
	}
	return true
}

func (r *rawRow) add(letter string, value any) {
	r.shape, r.values = r.shape+letter, append(r.values, value)
}

// varint reads SQLite's big-endian number of one to nine bytes. It gives -1 for one that is cut short.
func varint(data []byte) (number int64, rest []byte) {
	for i, b := range data {
		if i == 8 {
			return number<<8 | int64(b), data[i+1:]
		}
		if number = number<<7 | int64(b&0x7f); b < 0x80 {
			return number, data[i+1:]
		}
	}
	return -1, nil
}
