// Makes a second take_lock.cypher wait for the first.
CREATE CONSTRAINT kg_lock IF NOT EXISTS FOR (lock:KgLock) REQUIRE lock.name IS UNIQUE
