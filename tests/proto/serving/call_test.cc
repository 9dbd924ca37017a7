#include "tensorwire/call.h"

#include <chrono>

#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

TEST(CallContextTest, KeepsOnlyTheHeadersThatOutliveAConnection) {
  CallContext context;
  for (const char* name :
       {"Authorization", "Content-Length", "Host", ":path", "grpc-encoding"})
    EXPECT_OK(context.AddReceivedHeader(name, "a"));
  EXPECT_THAT(context.headers,
              ElementsAre(::testing::Pair("authorization", "a")));
}

TEST(CallContextTest, GrpcTimeoutSetsTheDeadline) {
  CallContext context;
  const auto before = CallContext::Clock::now();
  EXPECT_OK(context.AddReceivedHeader("Grpc-Timeout", "90M"));
  EXPECT_GE(context.deadline, before + std::chrono::minutes(90));
  EXPECT_LE(context.deadline,
            CallContext::Clock::now() + std::chrono::minutes(90));
}

TEST(CallContextTest, TheLongestTimeoutDoesNotOverflow) {
  CallContext context;
  EXPECT_OK(context.AddReceivedHeader("grpc-timeout", "99999999H"));
  EXPECT_OK(context.status());
}

TEST(CallContextTest, RefusesAMalformedTimeout) {
  for (const char* text : {"", "S", "2", "2s", "-2S", "123456789m"})
    EXPECT_ERROR(CallContext().AddReceivedHeader("grpc-timeout", text),
                 kInvalidArgument, "such as 2S");
}

}  // namespace
}  // namespace tensorwire::testing
