/** Positions, descriptions and row changes, in terms that every database shares. */
@NullMarked
package io.tailrace.core.model;

import org.jspecify.annotations.NullMarked;
