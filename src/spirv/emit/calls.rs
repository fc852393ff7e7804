//! Function calls, which are inlined.

use super::frames::{NO_BLOCK, Role};
use super::{Call, Emitter, Object};
use crate::numbered::NumberSet;
use crate::spirv::lifetimes::End;
use crate::spirv::{Result, refuse};

/// An odd number with well mixed bits: 2^64 over the golden ratio.
const PATH_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// The calls that are being inlined.
#[derive(Default)]
pub struct Calls {
    functions: NumberSet<u32>,
    /// A hash of the call instructions. It tells apart the places where one function is inlined.
    pub path: u64,
}

impl Emitter<'_> {
    pub fn run_entry(&mut self) -> Result<()> {
        self.open(Role::Exit, NO_BLOCK);
        self.inline(self.shader.entry, Vec::new())?;
        self.rejoin();
        Ok(())
    }

    pub fn call(&mut self, call: Call) -> Result<Object> {
        let arguments = call.args[1..].iter().map(|&argument| self.object(argument)).collect::<Result<_>>()?;
        self.call_function(call.args[0], call.id, arguments, call.ty)
    }

    /// Runs a function for the instruction whose result is `caller`, and gives what it returns.
    pub fn call_function(
        &mut self,
        function: u32,
        caller: u32,
        arguments: Vec<Object>,
        result_type: u32,
    ) -> Result<Object> {
        let outer_path = self.calls.path;
        self.calls.path = outer_path.wrapping_mul(PATH_MULTIPLIER).wrapping_add(caller.into());
        self.inline(function, arguments)?;
        self.calls.path = outer_path;
        Ok(self.take_returned(function, self.shader.words_of(result_type)?).collect())
    }

    fn inline(&mut self, id: u32, arguments: Vec<Object>) -> Result<()> {
        let function = self.shader.functions.function(id)?;
        if !self.calls.functions.insert(id) || arguments.len() != function.parameters.len() {
            refuse!("the call of %{id} is recursive, or has the wrong number of arguments");
        }
        for (&parameter, argument) in function.parameters.iter().zip(arguments) {
            if !self.fits(&argument, self.shader.type_of(parameter)?)? {
                refuse!("an argument does not fit the parameter %{parameter}");
            }
            self.objects.insert(parameter, argument);
        }
        self.open(Role::Function(id), NO_BLOCK);
        self.run(function.entry)?;
        self.retire(End::Function(id));
        self.close();
        self.calls.functions.remove(&id);
        Ok(())
    }
}
