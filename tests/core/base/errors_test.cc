#include "core/base/errors.h"

#include "absl/strings/cord.h"
#include "core/base/unicode.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

TEST(RemedyTest, SurvivesAnnotatingAndGatheringWithOtherPayloads) {
  const Remedy remedy = {Remedy::Kind::kChooseEntry, {"a\tb\n", "", "\xFF"}};
  absl::Status error = internal::Advise(absl::NotFoundError("one\ntwo"),
                                        remedy.kind, remedy.choices);
  error.SetPayload("theirs", absl::Cord("kept"));
  const absl::Status annotated = Annotate(error, "here");
  EXPECT_THAT(annotated, Advises(absl::StatusCode::kNotFound, remedy));
  EXPECT_EQ(annotated.GetPayload("theirs"), absl::Cord("kept"));

  internal::Faults faults;
  faults.Check(error, "first");
  faults.Check(error);
  EXPECT_EQ(faults.status().message(), "first: one\nfirst: two\none\ntwo");
  EXPECT_THAT(RemediesOf(faults.status()), ElementsAre(remedy));
  EXPECT_TRUE(RemediesOf(absl::InternalError("none")).empty());
}

TEST(TextTest, PrintableEscapesWhatCouldSteerATerminal) {
  EXPECT_EQ(Printable("é\x1B[2J\n\xFF" + Hex("c29b e280ae")),
            R"(é\x1b[2J\x0a\xff\xc2\x9b\xe2\x80\xae)");
  for (const char* overlong_or_surrogate :
       {"c080", "eda080", "f4908080", "e282"}) {
    EXPECT_FALSE(internal::IsUtf8(Hex(overlong_or_surrogate)));
  }
}

TEST(StatusMacrosTest, SeveralFitOnOneLine) {
#define TW_TEST_ASSIGN_BOTH(first, second) \
  TW_ASSIGN_OR_RETURN(const int a, first); \
  TW_ASSIGN_OR_RETURN(const int b, second)
  const auto add = [](const absl::StatusOr<int>& x,
                      const absl::StatusOr<int>& y) -> absl::StatusOr<int> {
    TW_TEST_ASSIGN_BOTH(x, y);
    return a + b;
  };
#undef TW_TEST_ASSIGN_BOTH
  EXPECT_EQ(Must(add(1, 2)), 3);
  EXPECT_ERROR(add(1, absl::NotFoundError("no y")), kNotFound, "no y");
}

}  // namespace
}  // namespace tensorwire::testing
