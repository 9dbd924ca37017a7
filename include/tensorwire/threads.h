#ifndef TENSORWIRE_THREADS_H_
#define TENSORWIRE_THREADS_H_

// An option named `threads` says how many threads may work on a call, the
// caller's among them. With 1, the default, none is started. Results do not
// depend on the number, and callbacks run on the caller's thread.
//
// The threads end with the call, or with the reader or writer that has them. A
// fork waits for the piece of work that each has in hand, and the child can go
// on using its copy of that reader or writer.

namespace tensorwire {

inline constexpr int kMostThreads = 1024;

// How many cores this process may use, by its affinity and its container's
// quota. From 1 to kMostThreads. Thread-safe.
int AvailableCores();

}  // namespace tensorwire

#endif  // TENSORWIRE_THREADS_H_
