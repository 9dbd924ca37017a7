#ifndef TENSORWIRE_VERSION_H_
#define TENSORWIRE_VERSION_H_

// The release of these headers. The build takes its version from here.

#define TENSORWIRE_VERSION_MAJOR 0
#define TENSORWIRE_VERSION_MINOR 3
#define TENSORWIRE_VERSION_PATCH 0

#endif  // TENSORWIRE_VERSION_H_
