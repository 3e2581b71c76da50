/** Connects to the databases that a command is given, and reads what a sink records in one. */
@NullMarked
package io.tailrace.cli.database;

import org.jspecify.annotations.NullMarked;
