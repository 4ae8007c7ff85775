package store

import (
	"errors"
	"fmt"
	"strconv"

	"go.etcd.io/bbolt"
)

// formatVersion is the newest format that this package reads.
const formatVersion = 1

// ErrNewer is wrapped by the error for a journal that this version cannot read.
var ErrNewer = errors.New("a newer agentgate wrote the journal, so upgrade to read it")

// The buckets of the database.
const (
	metaBucket    = "agentgate" // formatKey: a row that holds the version
	recordsBucket = "records"   // record and part: its header, payload or list
	threadsBucket = "threads"   // task and record, for each record
	indexBucket   = "index"
	contentBucket = "content" // digest: a form, and the bytes if they are inside

	formatKey = "format"
)

// The parts of a record.
const (
	headerPart  = 'h'
	payloadPart = 'p'
	listPart    = 'c' // the content that was stored since the record before
)

// A payload or a content begins with a byte that says how it is kept.
const (
	formPlain  = 'p'
	formBeside = 'f' // content in a file of its own
)

func partKey(seq uint64, part byte) []byte { return append([]byte(key("", seq)), part) }

func threadKey(task TaskID, seq uint64) []byte { return []byte(key("", uint64(task), seq)) }

func initialise(tx *bbolt.Tx) error {
	for _, name := range []string{metaBucket, recordsBucket, threadsBucket, indexBucket, contentBucket} {
		if _, err := tx.CreateBucket([]byte(name)); err != nil {
			return err
		}
	}
	version := sealRow(formatKey, 0, []byte(strconv.Itoa(formatVersion)))
	return tx.Bucket([]byte(metaBucket)).Put([]byte(formatKey), version)
}

func checkFormat(tx *bbolt.Tx) error {
	meta := tx.Bucket([]byte(metaBucket))
	if meta == nil {
		return &DamageError{Cause: "the file is not a journal"}
	}
	_, body, _ := openRow(formatKey, meta.Get([]byte(formatKey)))
	switch version, _ := strconv.Atoi(string(body)); {
	case version < 1:
		return &DamageError{Cause: "its format version cannot be read"}
	case version > formatVersion:
		return fmt.Errorf("%w: its format is version %d, and this one knows %d", ErrNewer, version, formatVersion)
	}
	return nil
}
