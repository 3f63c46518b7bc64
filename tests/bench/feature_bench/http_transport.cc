#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <boost/endian/conversion.hpp>
#include <cstdint>
#include <stdexcept>
#include <string_view>
#include <tuple>

#include "google/protobuf/util/json_util.h"
#include "tests/bench/feature_bench/transport.h"

namespace terrane::bench {
namespace {

namespace http = boost::beast::http;
using Tcp = boost::asio::ip::tcp;

class HttpTransport final : public Transport {
 public:
  HttpTransport(const std::string& address, const std::string& token, bool json)
      : authorization_("Bearer " + token), json_(json) {
    const size_t colon = address.rfind(':');
    boost::asio::connect(socket_.next_layer(), Tcp::resolver(context_).resolve(
                                                   address.substr(0, colon),
                                                   address.substr(colon + 1)));
    socket_.next_layer().set_option(Tcp::no_delay(true));
    input_.reserve(size_t{1} << 20);
  }

  void Call(const google::protobuf::MethodDescriptor& method,
            const google::protobuf::Message& message) override {
    const bool streams = method.server_streaming();
    http::request<http::string_body> request(
        http::verb::post, GetMethodPath(method), 11, Encode(message));
    if (streams) {
      std::string envelope(5, '\0');
      boost::endian::store_big_u32(
          reinterpret_cast<unsigned char*>(&envelope[1]),
          request.body().size());
      request.body().insert(0, envelope);
    }
    request.set(http::field::content_type,
                std::string(streams ? "application/connect+" : "application/") +
                    (json_ ? "json" : "proto"));
    request.set(http::field::authorization, authorization_);
    request.prepare_payload();
    http::write(socket_.next_layer(), request);

    http::response_parser<http::string_body> parser;
    parser.body_limit(UINT64_MAX);
    http::read(socket_.next_layer(), input_, parser);
    const std::string& body = parser.get().body();
    if (parser.get().result_int() != 200 ||
        (streams && !body.ends_with("\2{}")))
      throw std::runtime_error(body);
  }

  void SendLook(const v1::WatchRequest& request) override {
    if (request.has_start()) {
      socket_.set_option(boost::beast::websocket::stream_base::decorator(
          [this](boost::beast::websocket::request_type& upgrade) {
            upgrade.set(http::field::authorization, authorization_);
          }));
      socket_.handshake("terrane", "/terrane.v1.ChunkService/Watch");
      socket_.text(json_);
    }
    socket_.write(boost::asio::buffer(Encode(request)));
    do {
      input_.clear();
      socket_.read(input_);
    } while (!CompletesLook(
        {static_cast<const char*>(input_.data().data()), input_.size()}));
  }

 private:
  std::string Encode(const google::protobuf::Message& message) const {
    if (!json_) return message.SerializeAsString();
    std::string text;
    std::ignore = google::protobuf::util::MessageToJsonString(message, &text);
    return text;
  }

  bool CompletesLook(std::string_view message) const {
    if (json_) return message.contains("\"completeLook\"");
    v1::WatchResponse response;
    return response.ParseFromArray(message.data(),
                                   static_cast<int>(message.size())) &&
           response.has_complete_look();
  }

  std::string authorization_;
  bool json_;
  boost::asio::io_context context_;
  boost::beast::websocket::stream<Tcp::socket, false> socket_{context_};
  boost::beast::flat_buffer input_;
};

}  // namespace

std::unique_ptr<Transport> ConnectHttp(const std::string& address,
                                       const std::string& token, bool json) {
  return std::make_unique<HttpTransport>(address, token, json);
}

}  // namespace terrane::bench
