#ifndef TENSORWIRE_THREADS_H_
#define TENSORWIRE_THREADS_H_

// An option named `threads` says how many threads may work on a call, including
// the caller's. With 1, the default, no thread is started. Results do not
// depend on the number, and callbacks run on the caller's thread.
//
// The threads end with the call, or with the reader or writer that has them. A
// fork waits for each thread to finish its current piece of work, and the child
// can keep using its copy of that reader or writer.

namespace tensorwire {

inline constexpr int kMostThreads = 1024;

// How many cores this process may use, by its affinity and its container's
// quota. From 1 to kMostThreads. Thread-safe.
int AvailableCores();

}  // namespace tensorwire

#endif  // TENSORWIRE_THREADS_H_
