tensorwire_add_library(testing generators.cc matchers.cc message_matchers.cc)
target_link_libraries(tensorwire_testing PUBLIC tensorwire::proto GTest::gmock)
