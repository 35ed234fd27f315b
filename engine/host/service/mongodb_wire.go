package service

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// The front has to frame MongoDB's messages anyway, and a command is only one of those. So no driver is needed.
const (
	opMsg = 2013
	// bodyOffset is where the command of an OP_MSG begins: after the header, the flags and the section's kind.
	bodyOffset     = 21
	longestMessage = 64 << 20
)

type message []byte

func readMessage(from io.Reader) (message, error) {
	var start [4]byte
	if _, err := io.ReadFull(from, start[:]); err != nil {
		return nil, err
	}
	length := binary.LittleEndian.Uint32(start[:])
	if length < bodyOffset || length > longestMessage {
		return nil, errors.New("not a MongoDB message")
	}
	m := append(start[:], make([]byte, length-4)...)
	_, err := io.ReadFull(from, m[4:])
	return m, err
}

func (m message) id() uint32 { return binary.LittleEndian.Uint32(m[4:]) }

// body is nil unless the message is an OP_MSG that begins with its command.
func (m message) body() bson.Raw {
	if binary.LittleEndian.Uint32(m[12:]) != opMsg || m[bodyOffset-1] != 0 {
		return nil
	}
	return bson.Raw(m[bodyOffset:])
}

func writeMessage(to io.Writer, answers uint32, body bson.D) error {
	document, err := bson.Marshal(body)
	if err != nil {
		return err
	}
	var header []byte
	for _, field := range []uint32{uint32(bodyOffset + len(document)), 1, answers, opMsg, 0} {
		header = binary.LittleEndian.AppendUint32(header, field)
	}
	_, err = to.Write(slices.Concat(header, []byte{0}, document))
	return err
}

// doc makes a document of keys and values in turn.
func doc(pairs ...any) bson.D {
	d := bson.D{}
	for pair := range slices.Chunk(pairs, 2) {
		d = append(d, bson.E{Key: pair[0].(string), Value: pair[1]})
	}
	return d
}

// mongoConn is a connection of our own. After an error it does nothing, and err holds the first.
type mongoConn struct {
	net.Conn
	err error
}

func (m *mongodb) with(ctx context.Context, do func(*mongoConn)) error {
	conn, err := m.dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	c := &mongoConn{Conn: conn}
	do(c)
	return c.err
}

// run sends a command, and decodes the answer unless into is nil.
func (c *mongoConn) run(database string, command bson.D, into any) {
	if c.err != nil {
		return
	}
	if c.err = writeMessage(c, 0, append(command, bson.E{Key: "$db", Value: database})); c.err != nil {
		return
	}
	var answer message
	if answer, c.err = readMessage(c); c.err != nil {
		return
	}
	var status struct {
		Errmsg      string
		WriteErrors []struct{ Errmsg string } `bson:"writeErrors"`
	}
	c.err = bson.Unmarshal(answer.body(), &status)
	for _, failure := range status.WriteErrors {
		status.Errmsg = failure.Errmsg
	}
	if status.Errmsg != "" {
		c.err = fmt.Errorf("%s: %s", command[0].Key, status.Errmsg)
	} else if c.err == nil && into != nil {
		c.err = bson.Unmarshal(answer.body(), into)
	}
}

// all runs a command that opens a cursor, and reads that to its end.
func (c *mongoConn) all(database string, command bson.D) (documents []bson.Raw) {
	for {
		var answer struct {
			Cursor struct {
				ID    int64
				NS    string
				First []bson.Raw `bson:"firstBatch"`
				Next  []bson.Raw `bson:"nextBatch"`
			}
		}
		c.run(database, command, &answer)
		documents = slices.Concat(documents, answer.Cursor.First, answer.Cursor.Next)
		if answer.Cursor.ID == 0 {
			return documents
		}
		command = doc("getMore", answer.Cursor.ID, "collection", answer.Cursor.NS[len(database)+1:])
	}
}
