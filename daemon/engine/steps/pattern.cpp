// The step `pattern`: finds sequences among a key's records.
#include "steps/attempts.h"
#include "steps/make_step.h"

namespace weir::steps {
namespace {

class PatternState final : public StepState {
 public:
  explicit PatternState(Matcher& matcher)
      : program_(matcher.program), memory_(program_.memory), attempts_(matcher) {}

  void take(Record& record, Context& context) override {
    Arena& arena = context.arena();
    const Arena::Scope scope(arena);
    const expr::Frame frame{record, arena, &memory_};
    const std::span<bool> may_fit = arena.allocate<bool>(program_.symbols.size());
    Candidate candidate{
        .record = record,
        .view = {.header = record.header, .slots = arena.allocate<Value>(program_.view->size())},
        .may_fit = may_fit};
    for (const plan::PatternProgram::Input& input : program_.inputs) {
      candidate.view.slots[input.slot] =
          input.field ? record.slots[*input.field].present() : input.value.evaluate(frame);
    }
    for (std::size_t i = 0; i < may_fit.size(); ++i) {
      const plan::PatternProgram::Symbol& symbol = program_.symbols[i];
      may_fit[i] = symbol.reads_notes ||
                   symbol.condition.test({candidate.view, arena}) == expr::Truth::kTrue;
      candidate.symbols |= may_fit[i] ? bit_of(i) : 0;
    }
    attempts_.take(candidate, context);
  }

  Due due() const override { return attempts_.due(); }
  void advance(Context& context) override { attempts_.advance(context); }

  void shift(Duration step, Context& /*context*/) override {
    memory_.shift(step);
    attempts_.shift(step);
  }

  Moment finish(Time /*end*/, Context& /*context*/) override { return attempts_.finish(); }
  Moment held_until() const override {
    return attempts_.is_timed() ? Moment::never() : memory_.held_until();
  }

  void save(PieceWriter& pieces) const override {
    memory_.save(pieces);
    pieces.piece(program_.attempts.fingerprint, [&](ByteWriter& out) { attempts_.save(out); });
  }

  void restore(PieceReader& pieces, Context& context) override {
    memory_.restore(pieces);
    pieces.piece(program_.attempts.fingerprint,
                 [&](ByteReader& in) { attempts_.restore(in, context.arena()); });
  }

  std::size_t bytes() const override { return sizeof(*this) + memory_.bytes() + attempts_.bytes(); }

  void describe(JsonWriter& json, Context& context) const override {
    memory_.describe(json);
    attempts_.describe(json, context);
  }

 private:
  const plan::PatternProgram& program_;
  expr::Memory memory_;
  Attempts attempts_;
};

class PatternStep final : public Step {
 public:
  explicit PatternStep(const plan::PatternProgram& program)
      : matcher_(std::make_unique<Matcher>(program)) {}

  Traits traits() const override { return {.ordered = true}; }
  std::unique_ptr<StepState> make_state() const override {
    return std::make_unique<PatternState>(*matcher_);
  }
  void list_pieces(std::vector<PieceName>& names) const override {
    names.push_back(matcher_->program.attempts);
    matcher_->program.memory.list_pieces(names);
  }

 private:
  std::unique_ptr<Matcher> matcher_;
};

}  // namespace

std::unique_ptr<Step> make_step(const plan::Pattern& plan, const Surroundings& /*around*/) {
  return std::make_unique<PatternStep>(*plan.program);
}

}  // namespace weir::steps
