// Holds the lock for as long as its transaction is open. It is never committed.
MERGE (:KgLock {name: 'graph'})
