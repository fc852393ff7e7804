//! Where each local variable and result stops being needed.
//!
//! Without this, every enclosing construct would merge the temporaries of those inside it, and every loop would carry
//! them. The rule is lexical: a value ends with the innermost construct that holds all its uses.
//!
//! Blocks are numbered in a walk of a tree, in which a merge block and a continue target hang from their header and any
//! other block from its predecessor. So a block dominates its subtree, and a construct is a range of numbers.

use super::Result;
use super::functions::{Chain, Code, Function, Functions, Merge};
use super::module::{Instruction, Module};
use crate::numbered::{NumberMap, NumberSet};
use rspirv::spirv::Op;

/// A point after which some values are not needed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum End {
    /// Of the selection, switch or loop with this header.
    Construct(u32),
    /// Of each turn of the loop with this header.
    Turn(u32),
    Function(u32),
}

/// What keeps a value from one block to another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Holder {
    Variable(u32),
    Result(u32),
    /// What an edge gives a phi. Lanes that stay behind may still read the phi's old result, so this is apart from it.
    Incoming(u32),
    /// What a function returns.
    Returned(u32),
}

#[derive(Default)]
pub struct Lifetimes {
    ending: NumberMap<End, Vec<Holder>>,
    /// The positions of the stores that write a whole variable, and dominate all its other uses.
    defining_stores: NumberSet<u32>,
}

/// A block in the tree.
struct Node {
    label: u32,
    parent: usize,
    /// The innermost construct that the block lies in, and for a header the one around its own. Both by their headers.
    construct: Option<usize>,
    outer: Option<usize>,
    /// The header of the outermost loop that the block lies in.
    outermost_loop: Option<usize>,
    is_loop: bool,
    /// The first number past its subtree, and for a header past its construct.
    subtree_end: usize,
    construct_end: usize,
}

/// The first and last blocks that use a value.
struct Uses {
    first: usize,
    last: usize,
    /// For a variable whose first use is a store of it all: that store's position.
    first_store: Option<u32>,
}

/// The blocks of a function that its entry leads to, by their numbers.
fn walk(code: Code, entry: u32) -> Result<Vec<Node>> {
    let mut nodes: Vec<Node> = Vec::new();
    let mut found = NumberSet::from_iter([entry]);
    let mut pending = vec![(entry, 0, None)];
    while let Some((label, parent, outer)) = pending.pop() {
        let number = nodes.len();
        // A block that is missing or damaged is refused when the emitter reaches it, and does no harm otherwise.
        let merge = code.functions.block(label).map_or(Merge::None, |block| block.merge);
        let construct = if merge == Merge::None { outer } else { Some(number) };
        let is_loop = matches!(merge, Merge::Loop { .. });
        let outermost_loop = outer.and_then(|outer: usize| nodes[outer].outermost_loop).or(is_loop.then_some(number));
        let end = number + 1;
        nodes.push(Node {
            label,
            parent,
            construct,
            outer,
            outermost_loop,
            is_loop,
            subtree_end: end,
            construct_end: end,
        });

        // What is pushed first is walked last.
        let mut children = match merge {
            Merge::None => vec![],
            Merge::Selection(merge) => vec![(merge, outer)],
            Merge::Loop { merge, continuation } => vec![(merge, outer), (continuation, construct)],
        };
        children.extend(
            code.functions
                .successors(code.module, code.types, label)
                .unwrap_or_default()
                .into_iter()
                .rev()
                .map(|next| (next, construct)),
        );
        for (child, construct) in children {
            if found.insert(child) {
                pending.push((child, number, construct));
            }
        }
    }
    for number in (1..nodes.len()).rev() {
        let Node { parent, outer, subtree_end, construct_end, .. } = nodes[number];
        nodes[parent].subtree_end = nodes[parent].subtree_end.max(subtree_end);
        if let Some(outer) = outer {
            nodes[outer].construct_end = nodes[outer].construct_end.max(construct_end);
        }
    }
    Ok(nodes)
}

/// Finds the uses in one function, block by block.
struct Survey<'a> {
    module: &'a Module,
    functions: &'a Functions,
    function: &'a Function,
    numbers: NumberMap<u32, usize>,
    /// The local variable that each pointer leads into.
    variables: NumberMap<u32, u32>,
    uses: NumberMap<Holder, Uses>,
}

impl Survey<'_> {
    fn note(&mut self, holder: Holder, block: usize, store: Option<u32>) {
        let uses = self.uses.entry(holder).or_insert(Uses { first: block, last: block, first_store: store });
        uses.first = uses.first.min(block);
        uses.last = uses.last.max(block);
    }

    fn note_id(&mut self, id: u32, block: usize) {
        // A literal may look like a result of another function, which must not end with this one.
        if self.functions.crossing.contains(&id) && self.function.defines(self.module, id) {
            self.note(Holder::Result(id), block, None);
        }
        if let Some(&variable) = self.variables.get(&id) {
            self.note(Holder::Variable(variable), block, None);
        }
    }

    fn instruction(&mut self, instruction: &Instruction, block: usize) {
        let (id, operands) = (instruction.id, self.module.operands(instruction));
        let base = match instruction.op {
            Op::CopyObject | Op::Bitcast | Op::CopyLogical | Op::ExpectKHR => Some(operands[0]),
            op => Chain::of(op, operands).map(|chain| *chain.base),
        };
        self.note_id(id, block);
        match instruction.op {
            Op::Line | Op::NoLine => return,
            Op::Variable => {
                self.variables.insert(id, id);
                if operands.len() > 1 {
                    self.note(Holder::Variable(id), block, Some(instruction.position));
                }
                return;
            }
            Op::Phi => return self.phi(id, operands, block),
            Op::Store if self.variables.get(&operands[0]) == Some(&operands[0]) => {
                self.note(Holder::Variable(operands[0]), block, Some(instruction.position));
            }
            _ => {}
        }
        // A literal that looks like an id only makes a value last longer.
        for &operand in operands {
            self.note_id(operand, block);
        }
        if let Some(&variable) = base.and_then(|base| self.variables.get(&base)) {
            self.variables.insert(id, variable);
        }
    }

    /// A phi's operand is read, and passed to it, at the end of the block that it comes from.
    fn phi(&mut self, id: u32, pairs: &[u32], block: usize) {
        self.note(Holder::Incoming(id), block, None);
        for pair in pairs.chunks_exact(2) {
            if let Some(&source) = self.numbers.get(&pair[1]) {
                self.note(Holder::Incoming(id), source, None);
                self.note_id(pair[0], source);
            }
        }
    }
}

impl Lifetimes {
    pub fn new(code: Code, functions: &[u32]) -> Result<Lifetimes> {
        let mut lifetimes = Lifetimes::default();
        for &function in functions {
            lifetimes.add_function(code, function)?;
        }
        Ok(lifetimes)
    }

    fn add_function(&mut self, code: Code, id: u32) -> Result<()> {
        let function = code.functions.function(id)?;
        let nodes = walk(code, function.entry)?;
        let mut survey = Survey {
            module: code.module,
            functions: code.functions,
            function,
            numbers: nodes.iter().enumerate().map(|(number, node)| (node.label, number)).collect(),
            variables: NumberMap::default(),
            uses: NumberMap::default(),
        };
        for (number, node) in nodes.iter().enumerate() {
            let Ok(block) = code.functions.block(node.label) else { continue };
            for instruction in &code.module.instructions[block.body.start..=block.terminator] {
                survey.instruction(instruction, number);
            }
        }
        for (holder, uses) in survey.uses {
            let defining_store = uses.first_store.filter(|_| uses.last < nodes[uses.first].subtree_end);
            self.defining_stores.extend(defining_store);
            // What is not written before it is read may come from an earlier turn of any loop around it.
            let is_fresh = defining_store.is_some() || !matches!(holder, Holder::Variable(_));
            let first = &nodes[uses.first];
            let mut scope = if is_fresh { first.construct } else { first.outermost_loop.or(first.construct) };
            while let Some(header) = scope.filter(|&header| nodes[header].construct_end <= uses.last) {
                scope = nodes[header].outer;
            }
            let end = match scope.map(|header| &nodes[header]) {
                Some(header) if header.is_loop && is_fresh => End::Turn(header.label),
                Some(header) => End::Construct(header.label),
                None => End::Function(id),
            };
            self.ending.entry(end).or_default().push(holder);
        }
        Ok(())
    }

    pub fn ending_at(&self, end: End) -> &[Holder] {
        self.ending.get(&end).map_or(&[], |holders| holders)
    }

    /// Whether the store writes a whole variable, and nothing that it held before can be read any more.
    pub fn is_defining(&self, store: &Instruction) -> bool {
        self.defining_stores.contains(&store.position)
    }
}
