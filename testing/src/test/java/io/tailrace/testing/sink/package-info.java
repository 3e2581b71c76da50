/** The PostgreSQL sink's options and stored formats, on a real worker. */
package io.tailrace.testing.sink;
