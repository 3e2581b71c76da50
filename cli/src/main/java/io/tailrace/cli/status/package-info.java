/** Shows the pipelines of a Connect cluster. */
@NullMarked
package io.tailrace.cli.status;

import org.jspecify.annotations.NullMarked;
