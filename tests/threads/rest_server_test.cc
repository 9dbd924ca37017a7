// Serving's URLs, through AnswerRest.

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tensorwire/http_headers.h"
#include "tensorwire/rest.h"
#include "threads/fake_backend.h"

namespace tensorwire::testing {
namespace {

absl::StatusOr<std::string> Fetch(ModelServer& server,
                                  const HttpRequest& request) {
  return internal::Await<std::string>([&](Callback<std::string> done) {
    AnswerRest(server, request, {}, std::move(done));
  });
}

class RestServerTest : public ::testing::Test {
 protected:
  absl::StatusOr<std::string> Post(std::string_view path) {
    return Fetch(server_, {"POST", path, R"({"instances": [[1, 2, 3]]})"});
  }

  ModelServer server_{
      RowSignatures(), Echo, {.models = {{"m", 3, {"blue-1.2", "a/b c"}}}}};
};

TEST_F(RestServerTest, TakesAVersionOrAnyLabel) {
  for (const char* path :
       {"/v1/models/m:predict", "/V1/Models/m/versions/3:PREDICT",
        "/v1/models/m/labels/blue-1.2:predict",
        "/v1/models/%6d/labels/a%2Fb%20c:predict"})
    EXPECT_EQ(Must(Post(path)), R"({"predictions": [[1.0, 2.0, 3.0]]})");
}

TEST_F(RestServerTest, AnyOtherUrlIsNotFound) {
  for (const char* path :
       {"", "/v1/models/:predict", "/v1/models/m", "/v1/models/m:explain",
        "/v1/models/m:predict/", "/v1/models/m/labels/:predict"})
    EXPECT_ERROR(Post(path), kNotFound, "there is nothing at");
}

TEST_F(RestServerTest, AVersionMustBeANumber) {
  for (const std::string version : {"", "-1", "1x", "99999999999999999999"})
    EXPECT_ERROR(Post("/v1/models/m/versions/" + version + ":predict"),
                 kInvalidArgument, "expected a number");
}

TEST_F(RestServerTest, AnUnknownSignatureIsABadRequest) {
  const auto reply =
      Fetch(server_, {"POST", "/v1/models/m:predict",
                      R"({"signature_name": "other", "inputs": 1})"});
  EXPECT_EQ(HttpStatusOf(reply.status()), 400);
}

TEST_F(RestServerTest, TheStatusHasServingsForm) {
  EXPECT_EQ(Must(Fetch(server_, {"GET", "/v1/models/m"})),
            R"({"model_version_status":[{"version":"3","state":"AVAILABLE",)"
            R"("status":{"error_code":"OK","error_message":""}}]})");
}

TEST_F(RestServerTest, TheMetadataHasServingsForm) {
  EXPECT_THAT(
      Must(Fetch(server_, {"GET", "/v1/models/m/metadata"})),
      AllOf(HasSubstr(R"("version":"3")"),
            HasSubstr(R"("metadata":{"signature_def":{"signature_def":{)"),
            HasSubstr(R"("unknown_rank":false)")));
  EXPECT_ERROR(Fetch(server_, {"GET", "/v1/models/other/metadata"}), kNotFound,
               "not served");
}

TEST_F(RestServerTest, AnswersClassifyAndRegress) {
  ModelServer server(ExampleSignatures(), ScoreByLength);
  // This Example has 14 bytes.
  const std::string examples = R"(", "examples": [{"a": 1}]})";
  EXPECT_EQ(Must(Fetch(server, {"POST", "/v1/models/m:classify",
                                R"({"signature_name": "classes)" + examples})),
            R"({"results": [[["", 14.0]]]})");
  EXPECT_EQ(Must(Fetch(server, {"POST", "/v1/models/m:regress",
                                R"({"signature_name": "values)" + examples})),
            R"({"results": [14.0]})");
}

TEST_F(RestServerTest, EachVersionHasAStatusThoughTheBackendGaveNone) {
  ModelServer server(
      RowSignatures(), Echo,
      {.get_model_status = [](const auto&, const auto&, const auto& done) {
        done(FromText<v1::GetModelStatusResponse>(
            "model_version_status { version: 7 }"));
      }});
  EXPECT_THAT(Must(Fetch(server, {"GET", "/v1/models/m"})),
              HasSubstr(R"("status":{"error_code":"OK")"));
}

TEST_F(RestServerTest, MalformedMetadataIsNotTheCallersFault) {
  ModelServer server(
      RowSignatures(), Echo,
      {.get_model_metadata = [](const auto&, const auto&, const auto& done) {
        v1::GetModelMetadataResponse response;
        (*response.mutable_metadata())["signature_def"].set_value("\xff\xff");
        done(response);
      }});
  EXPECT_ERROR(Fetch(server, {"GET", "/v1/models/m/metadata"}), kInternal,
               "the backend's reply");
}

CallContext ContextOf(const std::vector<HttpHeader>& headers) {
  CallContext context;
  EXPECT_OK(AddHttpHeaders(headers, &context));
  return context;
}

TEST(HttpHeadersTest, UnprintableBytesArePercentEncoded) {
  EXPECT_THAT(ContextOf({{"Cookie", "n=José\t%20"}}).headers,
              ElementsAre(::testing::Pair("cookie", "n=Jos%C3%A9%09%20")));
}

TEST(HttpHeadersTest, ThoseThatConnectionNamesAreLeftOut) {
  EXPECT_THAT(
      ContextOf({{"x-hop", "1"}, {"Connection", "close, X-Hop"}, {"a", "2"}})
          .headers,
      ElementsAre(::testing::Pair("a", "2")));
}

TEST(HttpHeadersTest, ABinaryHeaderIsBase64) {
  EXPECT_THAT(ContextOf({{"K-Bin", "Af8=, YQ"}}).headers,
              ElementsAre(::testing::Pair("k-bin", "\x01\xff"),
                          ::testing::Pair("k-bin", "a")));
  const std::vector<HttpHeader> malformed = {{"k-bin", "!"}};
  CallContext context;
  EXPECT_ERROR(AddHttpHeaders(malformed, &context), kInvalidArgument, "base64");
}

}  // namespace
}  // namespace tensorwire::testing
