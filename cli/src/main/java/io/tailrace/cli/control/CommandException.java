package io.tailrace.cli.control;

/** A failure that the user can mend. The message is shown as it is, with no stack trace. */
public final class CommandException extends RuntimeException {
  public CommandException(String message) {
    super(message);
  }

  public CommandException(String message, Throwable cause) {
    super(message, cause);
  }

  /** Restores the thread's interrupt flag, and returns the exception to throw. */
  public static CommandException interrupted(InterruptedException e) {
    Thread.currentThread().interrupt();
    return new CommandException("Interrupted.", e);
  }
}
