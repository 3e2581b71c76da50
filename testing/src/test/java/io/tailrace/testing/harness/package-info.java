/** Real servers and pipelines for the end-to-end tests. */
@NullMarked
package io.tailrace.testing.harness;

import org.jspecify.annotations.NullMarked;
