// docs/reference.md is made here, from the declarations that read recipes.

#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "server/generator/compiler/functions.h"
#include "server/generator/stages/kinds.h"
#include "server/recipes/promises.h"
#include "server/recipes/schema.h"
#include "tests/server/recipes/pinned_file.h"

namespace terrane {
namespace {

using std::string;

string TypeOf(const Param& param) {
  const string range = FixedPoint::FromDouble(param.min)->ToString() + " to " +
                       FixedPoint::FromDouble(param.max)->ToString();
  switch (param.type) {
    case Param::Type::kNumber:
      return "number, " + range;
    case Param::Type::kWhole:
      return "whole, " + range;
    case Param::Type::kFlag:
      return "flag";
    case Param::Type::kField:
      return "field";
    case Param::Type::kCondition:
      return "condition";
    case Param::Type::kFormula:
      return "formula";
    case Param::Type::kText:
      return "text";
    case Param::Type::kName:
      return "name";
    case Param::Type::kChoice: {
      string choices;
      for (const std::string_view choice : param.choices)
        absl::StrAppend(&choices, choices.empty() ? "`" : ", `", string(choice),
                        "`");
      return choices;
    }
    case Param::Type::kTile:
      return "tile";
    case Param::Type::kNames:
      return "names";
    case Param::Type::kTable:
      return "table";
    case Param::Type::kTables:
      return "list, " + range;
    case Param::Type::kMap:
      return "map, " + range;
  }
  return "";
}

string Rows(ParamList params, const string& prefix) {
  string rows;
  for (const Param* param : params) {
    const string key = prefix + string(param->name);
    string fallback = "`" + string(param->fallback) + "`";
    if (param->fallback == Param::kRequired) fallback = "required";
    if (param->fallback == Param::kOptional) fallback = "";
    absl::StrAppend(
        &rows, "| `", key, "` | ", TypeOf(*param), " | ", fallback, " | ",
        string(param->about), " |\n",
        Rows(param->fields,
             key + (param->type == Param::Type::kMap ? ".*." : ".")));
  }
  return rows;
}

string Table(ParamList params) {
  return "| Key | Type | Default | Meaning |\n|---|---|---|---|\n" +
         Rows(params, "");
}

template <typename Kinds>
string Sections(const Kinds& kinds) {
  string text;
  for (const auto& kind : kinds) {
    absl::StrAppend(&text, "\n### ", string(kind.name), "\n\n",
                    string(kind.about), "\n\n", Table(kind.params));
  }
  return text;
}

TEST(Reference, MatchesTheDeclarations) {
  string page =
      "<!-- Written by tests/server/recipes/reference_test.cc. Change the "
      "declarations, not this. -->\n"
      "# Recipe reference\n\n"
      "[recipes.md](recipes.md) explains the types, formulas and limits.\n\n"
      "## The file\n\n" +
      Table(schema::kRecipeParams) +
      "\n## Functions\n\n| Function | Gives |\n|---|---|\n";
  for (const Function& function : Functions()) {
    absl::StrAppend(&page, "| `", string(function.name), "(",
                    string(function.arguments), ")` | ", string(function.about),
                    " |\n");
  }
  absl::StrAppend(&page, "\n## Kinds of stage\n", Sections(StageKinds()),
                  "\n## Kinds of promise\n", Sections(PromiseKinds()));
  ExpectFileHolds("docs/reference.md", page);
}

}  // namespace
}  // namespace terrane
