// Runs the format that docs/architecture.md defines under "Adding a format".

#include "io/document/format.h"
#include "tensorwire/testing/generators.h"
#include "tensorwire/testing/matchers.h"
#include "tensorwire/testing/status_matchers.h"

namespace tensorwire::internal {

extern const Format kRawFormat;

namespace {

TEST(DocsTest, TheAddedFormatReadsAFileAsBytes) {
  Source source(InputFile(SharedBytes::FromString("ab")), "letters.raw");
  TW_ASSERT_OK_AND_ASSIGN(const Document document, kRawFormat.read(source, {}));
  EXPECT_THAT(document.OnlyValue(),
              testing::TensorEq(testing::Literal<uint8_t>({2}, {'a', 'b'})));
}

}  // namespace
}  // namespace tensorwire::internal
