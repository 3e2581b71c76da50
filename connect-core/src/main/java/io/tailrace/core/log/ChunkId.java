package io.tailrace.core.log;

/**
 * Names a chunk in the log. A run that resumes a snapshot may cut its chunks elsewhere than the one
 * before, so each attempt numbers its own.
 *
 * @param snapshot random, and the same through all attempts
 * @param attempt random; the snapshot's own id for the run that began it
 * @param number counts up from 1 within the attempt
 */
public record ChunkId(String snapshot, String attempt, long number) {}
