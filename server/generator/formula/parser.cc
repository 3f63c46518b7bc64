#include "server/generator/formula/parser.h"

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "common/error_format.h"
#include "common/format.h"
#include "common/status_macros.h"
#include "common/utf8.h"

namespace terrane {
namespace {

using Kind = Expression::Kind;
using ParseResult = absl::StatusOr<Expression>;

bool IsNameCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

bool IsKeyword(std::string_view word) {
  return word == "and" || word == "or" || word == "not";
}

bool IsWordCharacter(char c) { return IsNameCharacter(c) || c == '.'; }
bool StartsNumber(char c) { return absl::ascii_isdigit(c) || c == '.'; }

// Returns whether text[i] belongs to the token that starts `text`.
bool ContinuesToken(std::string_view text, size_t i) {
  const char c = text[i];
  if (!IsWordCharacter(text[0])) {
    return IsUtf8Continuation(c) ||
           (i == 1 && c == '=' && std::string_view("<>=!").contains(text[0]));
  }
  const bool exponent_sign = StartsNumber(text[0]) && (c == '-' || c == '+') &&
                             absl::ascii_tolower(text[i - 1]) == 'e';
  return IsWordCharacter(c) || exponent_sign;
}

// Returns an empty token at the end of `text`.
std::string_view ConsumeFirstToken(std::string_view& text) {
  while (!text.empty() && absl::ascii_isspace(text[0])) text.remove_prefix(1);
  size_t size = text.empty() ? 0 : 1;
  while (size < text.size() && ContinuesToken(text, size)) ++size;
  const std::string_view token = text.substr(0, size);
  text.remove_prefix(size);
  return token;
}

absl::Status MakeDepthError() {
  return absl::InvalidArgumentError(Format(
      "the formula's nesting depth exceeds the limit of {}", kMaxFormulaDepth));
}

ParseResult MakeExpression(Kind kind, std::string_view name,
                           std::vector<Expression> operands) {
  int depth = 0;
  for (const Expression& operand : operands)
    depth = std::max(depth, operand.depth);
  if (depth >= kMaxFormulaDepth) return MakeDepthError();
  return Expression{kind, FixedPoint(), std::string(name), std::move(operands),
                    depth + 1};
}

ParseResult MakeBinaryExpression(std::string_view name, Expression left,
                                 Expression right) {
  std::vector<Expression> operands;
  operands.push_back(std::move(left));
  operands.push_back(std::move(right));
  return MakeExpression(Kind::kOperator, name, std::move(operands));
}

// A recursive descent parser with one method per precedence level, from lowest
// to highest.
class Parser {
 public:
  explicit Parser(std::string_view text) : remaining_(text) { ReadNextToken(); }

  ParseResult ParseAll() {
    TERRANE_ASSIGN_OR_RETURN(Expression result, ParseDisjunction());
    if (!token_.empty()) return MakeSyntaxError("an operator");
    return result;
  }

 private:
  using ParseMethod = ParseResult (Parser::*)();

  ParseResult ParseDisjunction() {
    return ParseLeftAssociative({"or"}, &Parser::ParseConjunction);
  }
  ParseResult ParseConjunction() {
    return ParseLeftAssociative({"and"}, &Parser::ParseNegation);
  }

  ParseResult ParseNegation() {
    if (!ConsumeToken({"not"})) return ParseComparison();
    std::vector<Expression> operands(1);
    TERRANE_ASSIGN_OR_RETURN(operands[0], ParseNested(&Parser::ParseNegation));
    return MakeExpression(Kind::kOperator, "not", std::move(operands));
  }

  ParseResult ParseComparison() {
    TERRANE_ASSIGN_OR_RETURN(Expression left, ParseSum());
    const auto first = ConsumeToken({"<", "<=", ">", ">=", "==", "!="});
    if (!first) return left;
    const int chains_before = chain_count_;
    TERRANE_ASSIGN_OR_RETURN(Expression middle, ParseSum());
    const auto second = ConsumeToken({"<", "<=", ">", ">="});
    if (!second)
      return MakeBinaryExpression(*first, std::move(left), std::move(middle));
    // The middle operand is duplicated, so nested chains would grow
    // exponentially.
    if (chain_count_++ != chains_before) {
      return absl::InvalidArgumentError(
          "the middle operand of a < b < c cannot contain another chained "
          "comparison");
    }
    TERRANE_ASSIGN_OR_RETURN(Expression right, ParseSum());
    TERRANE_ASSIGN_OR_RETURN(
        left, MakeBinaryExpression(*first, std::move(left), middle));
    TERRANE_ASSIGN_OR_RETURN(
        right,
        MakeBinaryExpression(*second, std::move(middle), std::move(right)));
    return MakeBinaryExpression("and", std::move(left), std::move(right));
  }

  ParseResult ParseSum() {
    return ParseLeftAssociative({"+", "-"}, &Parser::ParseProduct);
  }
  ParseResult ParseProduct() {
    return ParseLeftAssociative({"*", "/", "%"}, &Parser::ParseUnary);
  }

  ParseResult ParseUnary() {
    const auto sign = ConsumeToken({"-", "+"});
    if (!sign) return ParsePrimary();
    TERRANE_ASSIGN_OR_RETURN(Expression operand,
                             ParseNested(&Parser::ParseUnary));
    return MakeBinaryExpression(*sign, Expression(), std::move(operand));
  }

  ParseResult ParsePrimary() {
    if (ConsumeToken({"("})) {
      TERRANE_ASSIGN_OR_RETURN(Expression inner,
                               ParseNested(&Parser::ParseDisjunction));
      if (!ConsumeToken({")"})) return MakeSyntaxError("\")\"");
      return inner;
    }
    if (token_.empty() || IsKeyword(token_) || !IsWordCharacter(token_[0])) {
      return MakeSyntaxError("a number or a name");
    }
    const std::string word(token_);
    ReadNextToken();
    if (StartsNumber(word[0])) return ParseNumber(word);
    if (!ConsumeToken({"("}))
      return Expression{.kind = Kind::kName, .name = word};
    std::vector<Expression> arguments;
    do {
      TERRANE_ASSIGN_OR_RETURN(arguments.emplace_back(),
                               ParseNested(&Parser::ParseDisjunction));
    } while (ConsumeToken({","}));
    if (!ConsumeToken({")"})) return MakeSyntaxError("\",\" or \")\"");
    return MakeExpression(Kind::kCall, word, std::move(arguments));
  }

  static ParseResult ParseNumber(const std::string& word) {
    std::string digits = word;
    std::erase(digits, '_');
    double value = 0;
    if (!absl::SimpleAtod(digits, &value)) {
      return absl::InvalidArgumentError(
          Format("{} is not a number", Quote(word)));
    }
    const std::optional<FixedPoint> number = FixedPoint::FromDouble(value);
    if (!number) {
      return absl::InvalidArgumentError(
          Format("{} exceeds the limit of 2147483647", Quote(word)));
    }
    return Expression{.number = *number};
  }

  ParseResult ParseLeftAssociative(
      std::initializer_list<std::string_view> operators,
      ParseMethod parse_operand) {
    TERRANE_ASSIGN_OR_RETURN(Expression left, (this->*parse_operand)());
    while (const auto op = ConsumeToken(operators)) {
      TERRANE_ASSIGN_OR_RETURN(Expression right, (this->*parse_operand)());
      TERRANE_ASSIGN_OR_RETURN(
          left, MakeBinaryExpression(*op, std::move(left), std::move(right)));
    }
    return left;
  }

  ParseResult ParseNested(ParseMethod parse) {
    if (++depth_ > kMaxFormulaDepth) return MakeDepthError();
    ParseResult result = (this->*parse)();
    --depth_;
    return result;
  }

  std::optional<std::string_view> ConsumeToken(
      std::initializer_list<std::string_view> tokens) {
    if (!std::ranges::contains(tokens, token_)) return std::nullopt;
    const std::string_view consumed = token_;
    ReadNextToken();
    return consumed;
  }

  void ReadNextToken() { token_ = ConsumeFirstToken(remaining_); }

  absl::Status MakeSyntaxError(std::string_view expected) const {
    const char* hint = "";
    if (token_ == "&" || token_ == "|" || token_ == "!")
      hint = "; write and, or, not";
    if (token_ == "=") hint = "; write == to compare";
    return absl::InvalidArgumentError(
        Format("expected {} but found {}{}", expected,
               token_.empty() ? "the end" : Quote(token_), hint));
  }

  std::string_view remaining_;
  std::string_view token_;  // Empty at the end of the input.
  int depth_ = 0;
  int chain_count_ = 0;
};

}  // namespace

absl::StatusOr<Expression> ParseFormula(std::string_view text) {
  if (text.size() > kMaxFormulaBytes) {
    return absl::InvalidArgumentError(
        Format("the formula has {} bytes, which exceeds the limit of {}",
               text.size(), kMaxFormulaBytes));
  }
  return Parser(text).ParseAll();
}

std::string NormalizeFormulaSpacing(std::string_view text) {
  std::string normalized;
  bool follows_operand = false;
  bool allows_space = false;
  for (std::string_view token; !(token = ConsumeFirstToken(text)).empty();) {
    const bool is_call = token == "(" && follows_operand;
    if (allows_space && !is_call && token != ")" && token != ",")
      normalized += ' ';
    normalized += token;
    const bool is_sign = (token == "-" || token == "+") && !follows_operand;
    allows_space = token != "(" && !is_sign;
    follows_operand =
        token == ")" || (IsWordCharacter(token[0]) && !IsKeyword(token));
  }
  return normalized;
}

bool IsName(std::string_view text) {
  constexpr size_t kMaxNameBytes = 64;
  return !text.empty() && text.size() <= kMaxNameBytes &&
         !absl::ascii_isdigit(text[0]) && !IsKeyword(text) &&
         std::ranges::all_of(text, IsNameCharacter);
}

}  // namespace terrane
