"""pyasc compiles a kernel from its source, and gives some statements other meanings. This rewrites those.

Every node keeps its place in the source, so findings and tracebacks give the script's own lines.
"""

import ast
import linecache
from collections.abc import Callable, Iterator
from itertools import count
from types import CellType, CodeType, FunctionType
from typing import Any, TypeVar

from ascsim.base.errors import KernelError
from ascsim.pyasc import control

_CONTROL = "_asc_control"

Node = TypeVar("Node", bound=ast.AST)


def recompiled(function: Any) -> Callable[..., Any]:
    original: CodeType = function.__code__
    definition = _definition(function)
    rewriter = _Rewriter()
    definition.body = rewriter.generic_visit(ast.Module(definition.body, [])).body  # type: ignore[attr-defined]
    outer = ast.parse(f"def outer({', '.join([_CONTROL, *original.co_freevars])}): pass")
    outer.body[0].body = [definition]  # type: ignore[attr-defined]
    if original.co_name not in original.co_freevars:  # or its own name would be a variable of `outer`
        outer.body[0].body.insert(0, ast.Global([original.co_name]))  # type: ignore[attr-defined]
    module = compile(ast.fix_missing_locations(outer), original.co_filename, "exec")
    code = _code_in(_code_in(module, "outer"), original.co_name)
    cells = dict(zip(original.co_freevars, function.__closure__ or (), strict=True)) | {_CONTROL: CellType(control)}
    return FunctionType(code, function.__globals__, closure=tuple(cells[name] for name in code.co_freevars))


def _code_in(code: CodeType, name: str) -> CodeType:
    return next(each for each in code.co_consts if isinstance(each, CodeType) and each.co_name == name)


def _definition(function: Any) -> ast.FunctionDef:
    code = function.__code__
    linecache.checkcache(code.co_filename)
    for node in ast.walk(ast.parse("".join(linecache.getlines(code.co_filename, function.__globals__)))):
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            first_line = node.decorator_list[0].lineno if node.decorator_list else node.lineno
            if first_line == code.co_firstlineno:
                return node
    raise KernelError(f"pyasc compiles {code.co_name} from its source, which must be a def in a file")


def _placed(node: Node, at: ast.AST) -> Node:
    """New code takes the first line of what it stands for."""
    for part in ast.walk(node):
        if not hasattr(part, "end_lineno") or part.end_lineno is None:
            ast.copy_location(part, at)
    return node


def _control(name: str, at: ast.AST, *args: ast.expr) -> ast.expr:
    call = ast.Call(ast.Attribute(ast.Name(_CONTROL, ast.Load()), name, ast.Load()), list(args), [])
    return _placed(call, at)


def _statement(text: str, at: ast.stmt) -> ast.stmt:
    statement = ast.parse(text).body[0]
    for part in ast.walk(statement):
        vars(part).update(lineno=at.lineno, end_lineno=at.lineno, col_offset=0, end_col_offset=0)
    return statement


def _names(node: ast.AST, use: type) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name) and isinstance(part.ctx, use)}


def _updated_in(loop: ast.stmt) -> Iterator[str]:
    """The variables whose new values depend on their old ones."""
    for node in ast.walk(loop):
        if isinstance(node, ast.AugAssign):
            yield from _names(node.target, ast.Store)
        elif isinstance(node, ast.Assign):
            yield from _names(node, ast.Store) & _names(node.value, ast.Load)


class _Rewriter(ast.NodeTransformer):
    def __init__(self) -> None:
        self._headers = (f"_asc_header_{number}" for number in count())

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return _control("unwrap", node, node) if isinstance(node.ctx, ast.Load) else node

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        self.generic_visit(node)
        return _control("carried", node, node)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        return _control("both" if isinstance(node.op, ast.And) else "either", node, *map(self.visit, node.values))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        return _control("negated", node, node.operand) if isinstance(node.op, ast.Not) else node

    def visit_If(self, node: ast.If) -> list[ast.stmt]:
        return self._block(node, "test")

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        assigned, checks = _names(node, ast.Store), _checks(node)
        self.generic_visit(node)
        return [*(_if_bound(check, "True", node) for check in checks), node, *_carried(assigned, "True", node)]

    def visit_For(self, node: ast.For) -> list[ast.stmt]:
        if isinstance(node.iter, ast.Call):
            node.iter.func = _control("looping", node.iter, node.iter.func)
        return self._block(node, "iter")

    def visit_With(self, node: ast.With) -> Any:
        if len(node.items) > 1:
            return self.generic_visit(node)
        context, target = node.items[0].context_expr, node.items[0].optional_vars or ast.Name("_asc_turn", ast.Store())
        return self._block(_placed(ast.For(target, _control("turns", context, context), node.body, []), node), "iter")

    def _block(self, node: ast.If | ast.For, field: str) -> list[ast.stmt]:
        """What a block on the chip assigns is no constant afterwards."""
        assigned, checks = _names(node, ast.Store), _checks(node) if isinstance(node, ast.For) else []
        self.generic_visit(node)
        header, expression = next(self._headers), getattr(node, field)
        evaluation = _placed(ast.Assign([ast.Name(header, ast.Store())], expression), expression)
        setattr(node, field, _placed(ast.Name(header, ast.Load()), expression))
        condition = f"{_CONTROL}.is_on_chip({header})"
        before = (_if_bound(check, condition, node) for check in checks)
        return [evaluation, *before, node, *_carried(assigned, condition, node)]


def _checks(loop: ast.stmt) -> list[str]:
    return [f"{_CONTROL}.check_updated({name!r}, {name})" for name in sorted(set(_updated_in(loop)))]


def _carried(names: set[str], condition: str, at: ast.stmt) -> list[ast.stmt]:
    return [_if_bound(f"{name} = {_CONTROL}.carried({name})", condition, at) for name in sorted(names)]


def _if_bound(action: str, condition: str, at: ast.stmt) -> ast.stmt:
    return _statement(f"try:\n if {condition}: {action}\nexcept UnboundLocalError: pass", at)
