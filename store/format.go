package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"

	"go.etcd.io/bbolt"

	"agentgate/store/internal/boltfile"
	"agentgate/store/internal/seal"
)

// formatVersion is the newest format that this package reads.
// docs/reference/journal-format.md describes it.
const formatVersion = 1

// errNewer is wrapped by the error for a journal that this version cannot read.
var errNewer = errors.New("a newer agentgate wrote the journal, so upgrade to read it")

// The buckets of the database.
const (
	metaBucket    = "agentgate" // formatKey and publicKey
	recordsBucket = "records"   // record and part, and then headKey
	threadsBucket = "threads"   // task and record, up to the last checkpoint
	indexBucket   = "index"
	contentBucket = "content" // a content's name: a storedContent

	formatKey = "format"
	publicKey = "key"
	// headKey sorts after every record, so it lies in the page that a commit writes anyway.
	headKey = "head"
)

// The parts of a record.
const (
	headerPart     = 'h'
	payloadPart    = 'p'
	listPart       = 'c' // the content that it names
	checkpointPart = 'k'
)

// stride is the number of records from one checkpoint to the next.
const stride = 256

func partKey(seq uint64, part byte) []byte {
	return append(binary.BigEndian.AppendUint64(make([]byte, 0, 9), seq), part)
}

func threadKey(task TaskID, seq uint64) []byte { return []byte(key("", uint64(task), seq)) }

func initialise(tx *bbolt.Tx, k *seal.Key) error {
	for _, name := range []string{metaBucket, recordsBucket, threadsBucket, indexBucket, contentBucket} {
		if _, err := tx.CreateBucket([]byte(name)); err != nil {
			return err
		}
	}
	meta, public := tx.Bucket([]byte(metaBucket)), k.Public()
	return errors.Join(
		meta.Put([]byte(formatKey), withChecksum([]byte(formatKey), []byte(strconv.Itoa(formatVersion)))),
		meta.Put([]byte(publicKey), withChecksum([]byte(publicKey), public[:])),
		tx.Bucket([]byte(recordsBucket)).Put([]byte(headKey), point{}.signedAsHead(k)),
	)
}

// readMeta returns the journal's public key, if its format is known.
func readMeta(trees boltfile.Trees) (PublicKey, error) {
	meta := trees.Tree(metaBucket)
	if meta == nil {
		return PublicKey{}, &DamageError{Cause: "the file is not a journal"}
	}
	get := func(k string) []byte { return checksummed([]byte(k), meta.Get([]byte(k))) }
	if err := checkVersion(string(get(formatKey))); err != nil {
		return PublicKey{}, err
	}
	if public := get(publicKey); len(public) == len(PublicKey{}) {
		return PublicKey(public), nil
	}
	return PublicKey{}, &DamageError{Cause: "its public key cannot be read"}
}

func checkVersion(text string) error {
	switch version, _ := strconv.Atoi(text); {
	case version < 1 || text != strconv.Itoa(version):
		return &DamageError{Cause: "its format version cannot be read"}
	case version > formatVersion:
		return fmt.Errorf("%w: its format is version %d, and this one knows %d", errNewer, version, formatVersion)
	}
	return nil
}

// withChecksum frames a value, so that damage shows without any secret.
func withChecksum(key, value []byte) []byte {
	return binary.BigEndian.AppendUint32(value, checksum(key, value))
}

// checksummed returns what withChecksum framed, or nil.
func checksummed(key, stored []byte) []byte {
	end := len(stored) - 4
	if end < 0 || binary.BigEndian.Uint32(stored[end:]) != checksum(key, stored[:end]) {
		return nil
	}
	return stored[:end]
}

func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, value)
}
