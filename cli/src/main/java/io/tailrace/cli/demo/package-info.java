/** {@code tailrace demo}: mirrors a busy sample shop between two throwaway servers. */
@NullMarked
package io.tailrace.cli.demo;

import org.jspecify.annotations.NullMarked;
