#ifndef TENSORWIRE_IO_FORMATS_TABLE_ROW_H_
#define TENSORWIRE_IO_FORMATS_TABLE_ROW_H_

// A pointer to a constant that another file defines, so that no header needs to
// list them.
#define TW_ROW(Type, name)  \
  [] {                      \
    extern const Type name; \
    return &(name);         \
  }()

#endif  // TENSORWIRE_IO_FORMATS_TABLE_ROW_H_
