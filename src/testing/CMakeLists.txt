tensorwire_sources(sources)
tensorwire_add_library(testing ${sources})
target_link_libraries(tensorwire_testing PUBLIC tensorwire::proto GTest::gmock)
