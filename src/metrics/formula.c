#include "metrics/formula.h"

#include <string.h>

enum { MAX_DEPTH = 400 }; /* parsing and evaluation recurse; Intel's deepest formula is under 100 */

typedef enum {
    NUMBER,
    NAME,
    OTHERWISE,
    IF,
    OR,
    AND,
    AT_MOST,
    AT_LEAST,
    EQUAL,
    LESS,
    MORE,
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    MINIMUM,
    MAXIMUM,
    SAFE_RATIO,
    HAS_EVENT
} Operation;

struct Formula {
    Operation operation;
    double number;
    char *name;
    Formula *left, *right, *condition;
    int depth;
    int sharers; /* owners besides the first */
};

static const struct {
    const char *token;
    Operation operation;
    int binding;
} operators[] = {{"??", OTHERWISE, 1}, {"if", IF, 2},      {"|", OR, 3},    {"&", AND, 4},  {"<=", AT_MOST, 5},
                 {">=", AT_LEAST, 5},  {"==", EQUAL, 5},   {"<", LESS, 5},  {">", MORE, 5}, {"+", ADD, 6},
                 {"-", SUBTRACT, 6},   {"*", MULTIPLY, 7}, {"/", DIVIDE, 7}},
  functions[] = {{"min", MINIMUM}, {"max", MAXIMUM}, {"d_ratio", SAFE_RATIO}, {"has_event", HAS_EVENT}};

enum { TIGHTEST = 8 };

typedef struct {
    const char *at;
    int nesting;
    const char *problem; /* the first; once it is set, parsing only unwinds */
} Parser;

static void complain(Parser *parser, const char *problem) {
    if (!parser->problem) parser->problem = problem;
}

static bool in_name(char character) {
    return g_ascii_isalnum(character) || (character && strchr("_.@\\", character));
}

static bool take(Parser *parser, const char *token) {
    while (g_ascii_isspace(*parser->at)) parser->at++;
    if (*parser->at != *token) return false;
    const size_t length = strlen(token);
    if (parser->problem || strncmp(parser->at, token, length) != 0) return false;
    if (in_name(*token) && in_name(parser->at[length])) return false;
    parser->at += length;
    return true;
}

static Formula *node(Operation operation, Formula *left, Formula *right) {
    Formula *formula = g_new(Formula, 1);
    *formula = (Formula){operation, .left = left, .right = right};
    formula->depth = 1 + MAX(left ? left->depth : 0, right ? right->depth : 0);
    return formula;
}

static Formula *parse_expression(Parser *parser, int binding);

static Formula *parse_name(Parser *parser) {
    GString *name = g_string_new(NULL);
    const char *at = parser->at;
    for (; in_name(*at) || (*at == '-' && g_ascii_isalpha(at[1])); at++) {
        if (*at == '\\' && at[1])
            g_string_append_c(name, *++at);
        else
            g_string_append_c(name, *at == '@' ? '/' : *at);
    }
    if (at == parser->at) complain(parser, "a number or a name is needed");
    parser->at = at;
    Formula *formula = node(NAME, NULL, NULL);
    formula->name = g_string_free(name, false);
    return formula;
}

static Formula *parse_call(Parser *parser, Operation function) {
    if (!take(parser, "(")) complain(parser, "'(' is needed");
    Formula *first = parse_expression(parser, 0);
    if (function != HAS_EVENT && !take(parser, ",")) complain(parser, "',' is needed");
    Formula *call = node(function, first, function == HAS_EVENT ? NULL : parse_expression(parser, 0));
    if (!take(parser, ")")) complain(parser, "')' is needed");
    return call;
}

static Formula *parse_operand(Parser *parser) {
    if (take(parser, "-")) return node(SUBTRACT, node(NUMBER, NULL, NULL), parse_expression(parser, TIGHTEST));
    if (take(parser, "(")) {
        Formula *inner = parse_expression(parser, 0);
        if (!take(parser, ")")) complain(parser, "')' is needed");
        return inner;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        if (take(parser, functions[i].token)) return parse_call(parser, functions[i].operation);
    if (take(parser, "#") || !(g_ascii_isdigit(*parser->at) || *parser->at == '.')) return parse_name(parser);
    Formula *number = node(NUMBER, NULL, NULL);
    number->number = g_ascii_strtod(parser->at, (char **)&parser->at);
    return number;
}

static Formula *parse_choice(Parser *parser, Formula *chosen, int binding) {
    Formula *condition = parse_expression(parser, binding + 1);
    if (!take(parser, "else")) complain(parser, "'else' is needed");
    Formula *choice = node(IF, chosen, parse_expression(parser, binding));
    choice->condition = condition;
    if (condition) choice->depth = MAX(choice->depth, condition->depth + 1);
    return choice;
}

/* The index of the next operator, if it binds at least this tightly; or -1. */
static int take_operator(Parser *parser, int binding) {
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
        if (operators[i].binding >= binding && take(parser, operators[i].token)) return (int)i;
    return -1;
}

static Formula *parse_expression(Parser *parser, int binding) {
    if (parser->nesting == MAX_DEPTH) complain(parser, "it is nested too deeply");
    if (parser->problem) return NULL;
    parser->nesting++;
    Formula *left = parse_operand(parser);
    for (int i; (i = take_operator(parser, binding)) >= 0;) {
        left = operators[i].operation == IF
                   ? parse_choice(parser, left, operators[i].binding)
                   : node(operators[i].operation, left, parse_expression(parser, operators[i].binding + 1));
        if (left->depth > MAX_DEPTH) complain(parser, "it is too long");
    }
    parser->nesting--;
    return left;
}

Formula *formula_parse(const char *text, GError **error) {
    Parser parser = {text};
    Formula *formula = parse_expression(&parser, 0);
    if (*parser.at) complain(&parser, "an operator is needed");
    if (!parser.problem) return formula;
    formula_destroy(formula);
    fail(error, "%s at character %td", parser.problem, parser.at - text + 1);
    return NULL;
}

void formula_share(Formula *formula) {
    formula->sharers++;
}

void formula_destroy(Formula *formula) {
    if (!formula || formula->sharers--) return;
    formula_destroy(formula->left);
    formula_destroy(formula->right);
    formula_destroy(formula->condition);
    g_free(formula->name);
    g_free(formula);
}

static double calculate(Operation operation, double a, double b) {
    if (isnan(a) || isnan(b)) return NAN;
    switch (operation) {
    case OR: return a != 0 || b != 0;
    case AND: return a != 0 && b != 0;
    case AT_MOST: return a <= b;
    case AT_LEAST: return a >= b;
    case EQUAL: return a == b;
    case LESS: return a < b;
    case MORE: return a > b;
    case ADD: return a + b;
    case SUBTRACT: return a - b;
    case MULTIPLY: return a * b;
    case DIVIDE: return b == 0 ? NAN : a / b;
    case MINIMUM: return fmin(a, b);
    case MAXIMUM: return fmax(a, b);
    case SAFE_RATIO: return b == 0 ? 0 : a / b;
    default: return NAN;
    }
}

static FormulaValue evaluate_both(const Formula *formula, const FormulaInputs *inputs) {
    const FormulaValue left = formula_evaluate(formula->left, inputs);
    if (left.missing) return left;
    const FormulaValue right = formula_evaluate(formula->right, inputs);
    return (FormulaValue){calculate(formula->operation, left.number, right.number), right.missing,
                          left.impossible ?: right.impossible};
}

static FormulaValue evaluate_choice(const Formula *formula, const FormulaInputs *inputs) {
    const FormulaValue condition = formula_evaluate(formula->condition, inputs);
    if (condition.missing || condition.impossible) return condition;
    if (isnan(condition.number)) return evaluate_both(formula, inputs);
    return formula_evaluate(condition.number != 0 ? formula->left : formula->right, inputs);
}

static FormulaValue evaluate_attempt(const Formula *formula, const FormulaInputs *inputs) {
    const int used = (int)inputs->used->len;
    const FormulaValue first = formula_evaluate(formula->left, inputs);
    if (formula->operation == OTHERWISE && !first.missing) return first;
    g_ptr_array_set_size(inputs->used, used);
    return formula->operation == HAS_EVENT ? (FormulaValue){!first.missing} : formula_evaluate(formula->right, inputs);
}

FormulaValue formula_evaluate(const Formula *formula, const FormulaInputs *inputs) {
    switch (formula->operation) {
    case NUMBER: return (FormulaValue){formula->number};
    case NAME: return inputs->look_up(inputs->context, formula->name);
    case IF: return evaluate_choice(formula, inputs);
    case OTHERWISE:
    case HAS_EVENT: return evaluate_attempt(formula, inputs);
    default: return evaluate_both(formula, inputs);
    }
}
