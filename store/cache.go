package store

import "sync"

// A recordCache keeps large records decoded, so that a small change to a
// proposal of thousands of files does not parse them all again.
type recordCache struct {
	mu      sync.Mutex
	records map[Digest]cachedRecord // by hash, which a rolled-back record never shares
	size    int
}

type cachedRecord struct {
	Record
	size int
}

// Sizes of payloads: the least that is worth keeping, and the most in all.
const (
	worthCaching = 16 << 10
	cacheLimit   = 32 << 20
)

func (c *recordCache) find(hash Digest) (Record, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	cached, ok := c.records[hash]
	return cached.Record, ok
}

func (c *recordCache) keep(r Record, size int) {
	if size < worthCaching {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.records == nil {
		c.records = map[Digest]cachedRecord{}
	}
	for hash, old := range c.records {
		if c.size+size <= cacheLimit {
			break
		}
		delete(c.records, hash)
		c.size -= old.size
	}
	c.size += size - c.records[r.Hash].size
	c.records[r.Hash] = cachedRecord{r, size}
}
