#include "request.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "address.h"

namespace weir::http {
namespace {

using shipped::lower_case;
using shipped::trimmed;

// For the bodies of all requests together. One alone may always be as large as a payload.
constexpr std::size_t kMostBuffered = std::size_t{16} << 20;
constexpr std::string_view kTooLarge = "the body is larger than limits.payload";

// The time that this takes tells nothing of where they differ, or of the token's length.
bool is_same_secret(std::string_view given, std::string_view token) {
  volatile std::size_t difference = given.size() ^ token.size();
  for (std::size_t at = 0; at < given.size(); ++at) {
    difference = difference | static_cast<unsigned char>(given[at] ^ token[at % token.size()]);
  }
  return difference == 0;
}

MHD_Result add_part(void* context, MHD_ValueKind /*kind*/, const char* name, const char* /*file*/,
                    const char* /*type*/, const char* /*encoding*/, const char* bytes,
                    std::uint64_t offset, std::size_t size) {
  std::vector<std::string>& values = (*static_cast<Form*>(context))[name != nullptr ? name : ""];
  if (offset == 0 || values.empty()) {
    values.emplace_back();
  }
  values.back().append(bytes, size);
  return MHD_YES;
}

}  // namespace

RoutePtr any_running(std::span<const RoutePtr> routes) {
  const auto found =
      std::ranges::find_if(routes, [](const RoutePtr& each) { return each->inlet.has_value(); });
  return found != routes.end() ? *found : nullptr;
}

Request::Request(MHD_Connection* connection, std::string_view method, std::string_view path,
                 std::span<const RoutePtr> routes, std::size_t& buffered)
    : connection_(connection), buffered_(buffered) {
  const std::optional<Levels> levels = levels_of(path);
  for (const RoutePtr& route : routes) {
    if (levels && route->path.matches(*levels) &&
        (!route_ || route->path.wins_over(route_->path))) {
      route_ = route;
    }
  }
  if (route_) {
    levels_ = joined(*levels);
    answer_ = judge_head(method);
  } else {
    route_ = any_running(routes);
    answer_ = route_ ? refuse(MHD_HTTP_NOT_FOUND, "no source has this path") : kTryLater;
  }
}

std::optional<Answer> Request::judge_head(std::string_view method) {
  if (!route_->inlet || !route_->token) {
    return kTryLater;
  }
  const std::string& token = *route_->token;
  if (!token.empty() && !has_token(token)) {
    return refuse(MHD_HTTP_UNAUTHORIZED, "the token is missing or wrong");
  }
  // Or any page that is open in a browser on the gateway could make up readings.
  if (token.empty() && header("Sec-Fetch-Site") == "cross-site") {
    return refuse(MHD_HTTP_FORBIDDEN, "a page of another site needs a token");
  }
  if (method != "POST" && method != "PUT") {
    return refuse(MHD_HTTP_METHOD_NOT_ALLOWED, "the method must be POST or PUT");
  }
  if (const std::string encoding = lower_case(header("Content-Encoding"));
      !encoding.empty() && encoding != "identity") {
    return refuse(MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, "the body must not be compressed");
  }
  limit_ = route_->inlet->largest_payload();
  const std::string_view length = header("Content-Length");
  std::uint64_t declared = 0;
  std::from_chars(length.data(), length.data() + length.size(), declared);
  return declared > limit_ ? std::optional(refuse(413, kTooLarge)) : std::nullopt;
}

std::string_view Request::header(const char* name) const {
  const char* value = mhd_.MHD_lookup_connection_value(connection_, MHD_HEADER_KIND, name);
  return trimmed(value != nullptr ? value : "");
}

bool Request::has_token(std::string_view token) const {
  constexpr std::string_view kBearer = "bearer ";
  if (const std::string_view given = header("Authorization");
      lower_case(given.substr(0, kBearer.size())) == kBearer) {
    return is_same_secret(trimmed(given.substr(kBearer.size())), token);
  }
  char* password = nullptr;
  char* user = mhd_.MHD_basic_auth_get_username_password(connection_, &password);
  const bool is_right = password != nullptr && is_same_secret(password, token);
  mhd_.MHD_free(user);
  mhd_.MHD_free(password);
  return is_right;
}

void Request::add_to_body(std::string_view bytes) {
  if (answer_) {
    return;
  }
  if (bytes.size() > limit_ - body_.size()) {
    answer_ = refuse(413, kTooLarge);
  } else if (buffered_ > body_.size() && buffered_ + bytes.size() > kMostBuffered) {
    answer_ = refuse(kTryLater.status, "too many large bodies are under way; try again");
  } else {
    body_ += bytes;
    buffered_ += bytes.size();
    return;
  }
  drop_body();
}

std::optional<Form> Request::read_multipart() const {
  Form form;
  // With room for the whole body, it gives each part in one piece.
  MHD_PostProcessor* parser =
      mhd_.MHD_create_post_processor(connection_, body_.size() + 256, add_part, &form);
  if (parser == nullptr) {
    return std::nullopt;
  }
  const bool was_read = mhd_.MHD_post_process(parser, body_.data(), body_.size()) == MHD_YES;
  const bool was_whole = mhd_.MHD_destroy_post_processor(parser) == MHD_YES;
  return was_read && was_whole && !form.empty() ? std::optional(std::move(form)) : std::nullopt;
}

void Request::submit() {
  if (answer_) {
    return;
  }
  if (!route_->inlet || body_.empty()) {
    answer_ = route_->inlet ? refuse(MHD_HTTP_BAD_REQUEST, "the body is empty") : kTryLater;
    return;
  }
  const std::string type = lower_case(header("Content-Type"));
  std::optional<Form> form;
  if (type.starts_with(MHD_HTTP_POST_ENCODING_FORM_URLENCODED)) {
    form = read_form(body_);
  } else if (type.starts_with(MHD_HTTP_POST_ENCODING_MULTIPART_FORMDATA)) {
    form = read_multipart();
    if (!form) {
      answer_ = refuse(MHD_HTTP_BAD_REQUEST, "the multipart form cannot be read");
      return;
    }
  }
  submit_payload(form ? json_of(*form) : body_);
  drop_body();
}

void Request::submit_payload(std::string_view payload) {
  const int outcome = route_->inlet->submit(levels_, payload, header("Idempotency-Key"));
  if (outcome == WEIR_OK) {
    answer_ = {MHD_HTTP_NO_CONTENT, ""};
    mark_ = route_->inlet->mark();
  } else if (outcome == WEIR_FAILED) {
    answer_ = {MHD_HTTP_ACCEPTED, "it is taken, but the journal is off or failing"};
  } else if (outcome != WEIR_REFUSED) {
    answer_ = kTryLater;
  } else if (payload.size() > route_->inlet->largest_payload()) {
    answer_ = {413, kTooLarge};
  } else {
    answer_ = {MHD_HTTP_NOT_FOUND, "this path makes no topic"};
  }
  if (mark_ && route_->inlet->is_safe(*mark_)) {
    mark_.reset();
  }
}

bool Request::awaits_standby() const {
  return mark_ && !(route_->inlet && route_->inlet->is_safe(*mark_));
}

void Request::give_up_waiting() {
  if (awaits_standby()) {
    answer_ = kTryLater;
  }
  mark_.reset();
}

// The path is left out, since some devices put their token there.
Answer Request::refuse(unsigned status, std::string_view text) const {
  if (route_->inlet) {
    const MHD_ConnectionInfo* client =
        mhd_.MHD_get_connection_info(connection_, MHD_CONNECTION_INFO_CLIENT_ADDRESS);
    route_->inlet->warn("answered " + std::to_string(status) + " to " +
                        Address::host_of(*client->client_addr) + ": " + std::string(text));
  }
  return {status, text};
}

void Request::drop_body() {
  buffered_ -= body_.size();
  std::string().swap(body_);
}

}  // namespace weir::http
