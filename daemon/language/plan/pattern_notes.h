// Takes out of a pattern's expression what it reads of the attempt's records and of the record at
// hand. Each becomes a note or an input of the program, and leaves a slot of the view behind.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plan/compiler.h"
#include "plan/pattern_program.h"

namespace weir::plan {

class PatternNotes {
 public:
  // The program must have its automaton and its view.
  PatternNotes(PatternProgram& program, const Stream& input, bool sql, Compiler& compiler);

  PatternProgram::Symbol condition(const draft::Code& code, Automaton::Index symbol);
  expr::Expression field(const draft::Code& code);

 private:
  using Note = PatternProgram::Note;
  using Owner = std::optional<Automaton::Index>;

  Owner symbol_named(const expr::Node& node) const;
  Owner owner_of_path(const expr::Node& node) const;
  bool is_aggregate(const expr::Node& node) const;
  bool is_remembering(const expr::Node& node) const;
  bool reads_attempt(const expr::Node& node) const;
  bool reads_record(const expr::Node& node) const;

  void standardise(expr::Node& node);
  void share_inputs(expr::Node& node);
  void extract(expr::Node& node);
  void take_out_symbols(expr::Node& node, Owner& owner);
  void strip_symbols(expr::Node& node, std::vector<Owner>& owners);
  Note pick(Note::Kind kind, expr::Node value, const expr::Node* depth);
  Note aggregate(expr::Node call);
  std::string input_name(const expr::Node& value);
  Slot input(const expr::Node& value);
  Slot input(const expr::Expression& value);
  std::string add(Note note, const expr::Node& written);
  void fail(const expr::Node& node, std::string message, std::string mend);

  PatternProgram& program_;
  const Stream& input_;
  Stream view_;
  bool sql_;
  Compiler& compiler_;
  std::vector<std::string_view> aggregates_;
  // Of the expression being compiled.
  draft::Origin origin_ = 0;
  Owner defining_;
  bool reads_own_ = false;  // Some note in it covers the records of `defining_`.
};

}  // namespace weir::plan
