/** Pipelines that lose their place in the source's history or in the topic. */
@NullMarked
package io.tailrace.testing.position;

import org.jspecify.annotations.NullMarked;
