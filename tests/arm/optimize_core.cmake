# Only the core has code that differs by processor, and tests that are slow unoptimized.
cmake_language(DEFER CALL target_compile_options tensorwire_core PRIVATE -O2)
