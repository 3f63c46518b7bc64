#include "server/generator/formula/parser.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "common/error_format.h"
#include "server/generator/formula/fixed_point.h"

namespace terrane {
namespace {

using ::testing::HasSubstr;

std::string ToSExpression(const Expression& expression) {
  if (expression.kind == Expression::Kind::kNumber)
    return expression.number.ToString();
  if (expression.operands.empty()) return expression.name;
  std::string text = "(" + expression.name;
  for (const Expression& operand : expression.operands)
    text += " " + ToSExpression(operand);
  return text + ")";
}

std::string ParseToString(const std::string& text) {
  const absl::StatusOr<Expression> expression = ParseFormula(text);
  return expression.ok() ? ToSExpression(*expression)
                         : std::string(expression.status().message());
}

TEST(Parser, FollowsOperatorPrecedence) {
  EXPECT_EQ(ParseToString("a - b - c * -d"), "(- (- a b) (* c (- 0 d)))");
  EXPECT_EQ(ParseToString("not a > 1 and b or c"),
            "(or (and (not (> a 1)) b) c)");
  EXPECT_EQ(ParseToString("0.2 < a <= .5"), "(and (< 0.2 a) (<= a 0.5))");
  EXPECT_EQ(ParseToString("near(ground.grass,2)\r\n\t!= (b)"),
            "(!= (near ground.grass 2) b)");
  EXPECT_EQ(ParseToString("1e-3+2_000"), "(+ 0.001 2000)");
}

TEST(Parser, ReportsSyntaxErrors) {
  EXPECT_EQ(ParseToString("a +"),
            "expected a number or a name but found the end");
  EXPECT_THAT(ParseToString("(a"), HasSubstr("expected \")\""));
  EXPECT_THAT(ParseToString("a && b"), HasSubstr("write and, or, not"));
  EXPECT_THAT(ParseToString("a = 1"), HasSubstr("write =="));
  EXPECT_THAT(ParseToString("a ≥ 1"), HasSubstr("found \"≥\""));
  EXPECT_THAT(ParseToString("1.2.3"), HasSubstr("not a number"));
  EXPECT_THAT(ParseToString("1e10"), HasSubstr("exceeds the limit"));
}

TEST(Parser, EnforcesDepthAndSizeLimits) {
  EXPECT_EQ(ParseToString(std::string(64, '(') + "a" + std::string(64, ')')),
            "a");
  EXPECT_THAT(ParseToString(std::string(65, '(') + "a" + std::string(65, ')')),
              HasSubstr("limit of 64"));
  EXPECT_THAT(ParseToString(std::string(4000, '-') + "1"),
              HasSubstr("limit of 64"));
  EXPECT_THAT(ParseToString(std::string(4097, ' ')),
              HasSubstr("limit of 4096"));
  EXPECT_THAT(ParseToString("0 < if(0 < a < 1, 1, 0) < 2"),
              HasSubstr("another chained comparison"));
}

TEST(FixedPoint, RoundTripsThroughShortestDecimal) {
  EXPECT_EQ(FixedPoint::FromDouble(0.06)->raw(), 257698038);
  EXPECT_EQ(FixedPoint::FromDouble(0.06)->ToString(), "0.06");
  EXPECT_EQ(FixedPoint::FromDouble(-2000000000)->ToString(), "-2000000000");
  EXPECT_FALSE(FixedPoint::FromDouble(std::nan("")));
  EXPECT_FALSE(FixedPoint::FromDouble(2147483648.0));
}

TEST(FixedPoint, RejectsOverflowAndDivisionByZero) {
  EXPECT_EQ(ApplyOperator('%', FixedPoint::FromInteger(-7),
                          FixedPoint::FromInteger(3)),
            FixedPoint::FromInteger(2));
  EXPECT_EQ(ApplyOperator('/', FixedPoint::FromInteger(-9),
                          FixedPoint::FromInteger(3)),
            FixedPoint::FromInteger(-3));
  EXPECT_FALSE(ApplyOperator('*', FixedPoint::FromInteger(65536),
                             FixedPoint::FromInteger(32768)));
  EXPECT_FALSE(ApplyOperator('/', FixedPoint::FromInteger(1), FixedPoint()));
}

TEST(Quote, EscapesAndTruncatesUserInput) {
  EXPECT_EQ(Quote("a\n\"b\""), R"("a\n\"b\"")");
  EXPECT_EQ(Quote(std::string(79, 'a') + "世界"),
            "\"" + std::string(79, 'a') + "...\"");
}

}  // namespace
}  // namespace terrane
