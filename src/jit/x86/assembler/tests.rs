//! Every encoding is read back by iced-x86, a decoder that shares nothing with the assembler.

use super::*;
use iced_x86::{Decoder, DecoderOptions, Instruction, OpKind};

fn decode(emit: impl FnOnce(&mut Assembler)) -> (Vec<Instruction>, Vec<u8>) {
    let mut asm = Assembler::default();
    emit(&mut asm);
    let length = asm.usual_code.len() + asm.cold_code.len();
    let text = asm.finish();
    (Decoder::new(64, &text[..length], DecoderOptions::NONE).into_iter().collect(), text)
}

fn only(emit: impl FnOnce(&mut Assembler)) -> Instruction {
    let (instructions, _) = decode(emit);
    assert_eq!(instructions.len(), 1, "{instructions:?}");
    instructions[0]
}

#[track_caller]
fn expect(text: &str, emit: impl FnOnce(&mut Assembler)) {
    assert_eq!(only(emit).to_string(), text);
}

fn mnemonic(instruction: &Instruction) -> String {
    format!("{:?}", instruction.mnemonic()).to_uppercase()
}

fn register_numbers(instruction: &Instruction) -> Vec<u8> {
    (0..instruction.op_count()).map(|operand| instruction.op_register(operand).number() as u8).collect()
}

#[test]
fn each_vector_instruction_has_its_name_and_any_registers() {
    for (a, b) in (0..REGISTERS).flat_map(|a| (0..REGISTERS).map(move |b| (a, b))) {
        for &(name, op) in vector::ONE_SOURCE {
            let decoded = only(|asm| asm.unary(op, Ymm(a), Ymm(b)));
            assert_eq!((mnemonic(&decoded), register_numbers(&decoded)), (name.into(), vec![a, b]));
            assert!(decoded.op0_register().is_ymm() || decoded.op1_register().is_ymm(), "{decoded}");
        }
        let c = (a + 3 * b) % REGISTERS;
        for &(name, op) in vector::TWO_SOURCES {
            let decoded = only(|asm| asm.binary(op, Ymm(a), Ymm(b), Ymm(c)));
            assert_eq!((mnemonic(&decoded), register_numbers(&decoded)), (name.into(), vec![a, b, c]));
            assert!(decoded.op0_register().is_ymm(), "{decoded}");
        }
    }
}

#[test]
fn every_base_index_scale_and_displacement_is_kept() {
    let indices = (0..REGISTERS).map(Gpr).filter(|&register| register != RSP);
    let indices = indices.flat_map(|register| [1, 2, 4, 8].map(|scale| Some(Index { register, scale })));
    for index in indices.chain([None]) {
        for base in (0..REGISTERS).map(Gpr) {
            for displacement in [0, 1, -128, 127, 128, -129, i32::MAX, i32::MIN] {
                let address = Address::Based { base, index, displacement };
                let plain = only(|asm| asm.load(Width::Word, R13, address));
                let with_vex = only(|asm| asm.binary(VADDPS, Ymm(1), Ymm(9), address));
                for decoded in [plain, with_vex] {
                    let index = (decoded.memory_index() != iced_x86::Register::None).then(|| Index {
                        register: Gpr(decoded.memory_index().number() as u8),
                        scale: decoded.memory_index_scale() as u8,
                    });
                    let base = Gpr(decoded.memory_base().number() as u8);
                    let displacement = decoded.memory_displacement64() as i32;
                    assert_eq!(Address::Based { base, index, displacement }, address, "{decoded}");
                }
            }
        }
    }
}

#[test]
fn general_instructions_read_back() {
    let memory = Address::at(R12, 8);
    expect("mov r13d,esi", |asm| asm.load(Width::Word, R13, RSI));
    expect("mov rbx,[r12+8]", |asm| asm.load(Width::Quad, RBX, memory));
    expect("movsxd rax,r8d", |asm| asm.load_signed(RAX, R8));
    expect("movzx esi,byte ptr [r12+8]", |asm| asm.load_bytes(1, RSI, memory));
    expect("movzx r8d,word ptr [r12+8]", |asm| asm.load_bytes(2, R8, memory));
    expect("mov edi,[r12+8]", |asm| asm.load_bytes(4, RDI, memory));
    expect("mov [r12+8],cl", |asm| asm.store_bytes(1, memory, RCX));
    expect("mov [r12+8],r8w", |asm| asm.store_bytes(2, memory, R8));
    expect("mov [r12+8],eax", |asm| asm.store_bytes(4, memory, RAX));
    expect("mov [r12+8],r15", |asm| asm.store_bytes(8, memory, R15));
    expect("mov r14d,12345678h", |asm| asm.load_immediate(R14, 0x1234_5678));
    expect("mov r8,123456789h", |asm| asm.load_quad_immediate(R8, 0x1_2345_6789));
    expect("lea rsi,[r12+8]", |asm| asm.load_address(RSI, memory));
    expect("cmovg rbx,r8", |asm| asm.load_if(Width::Quad, Condition::GREATER, RBX, R8));
    expect("cmovge ebx,r8d", |asm| asm.load_if(Width::Word, !Condition::LESS, RBX, R8));
    for (name, condition) in [
        ("b", Condition::BELOW),
        ("e", Condition::EQUAL),
        ("ne", Condition::NOT_EQUAL),
        ("a", Condition::ABOVE),
        ("p", Condition::UNORDERED),
    ] {
        expect(&format!("set{name} al"), |asm| asm.set_if(condition, RAX));
    }
    use Alu::*;
    for (name, op) in [("add", Add), ("or", Or), ("adc", AddWithCarry), ("and", And), ("sub", Sub), ("xor", Xor)] {
        expect(&format!("{name} r8d,ebx"), |asm| asm.alu(Width::Word, op, R8, RBX));
        expect(&format!("{name} r8,7"), |asm| asm.alu_immediate(Width::Quad, op, R8, 7));
        expect(&format!("{name} r8d,80h"), |asm| asm.alu_immediate(Width::Word, op, R8, 0x80));
    }
    expect("cmp dword ptr [r12+8],0FFFFFFFFh", |asm| asm.compare_immediate(memory, !0));
    expect("add [r12+8],ecx", |asm| asm.add_to_memory(Width::Word, memory, RCX));
    expect("add [r12+8],rcx", |asm| asm.add_to_memory(Width::Quad, memory, RCX));
    expect("popcnt r8d,r15d", |asm| asm.count_ones(R8, R15));
    expect("lock cmpxchg [r12+8],ecx", |asm| asm.locked_compare_exchange(memory, RCX));
    expect("neg r8d", |asm| asm.negate(R8));
    expect("imul r8d,esi", |asm| asm.multiply(R8, RSI));
    expect("mul r8d", |asm| asm.multiply_wide(R8));
    expect("div rcx", |asm| asm.divide(Width::Quad, RCX));
    for (name, shift) in [("shl", Shift::Left), ("shr", Shift::Right), ("sar", Shift::ArithmeticRight)] {
        expect(&format!("{name} r13,5"), |asm| asm.shift(Width::Quad, shift, R13, 5));
        expect(&format!("{name}x r13d,r13d,ecx"), |asm| asm.shift_by(shift, R13, RCX));
    }
    expect("andn r8d,r8d,ebx", |asm| asm.and_not(R8, RBX));
    expect("tzcnt r8d,r15d", |asm| asm.count_trailing_zeros(R8, R15));
    expect("blsr r14d,r14d", |asm| asm.clear_lowest_bit(R14));
    expect("prefetcht0 [r12+8]", |asm| asm.prefetch(memory));
    expect("push r15", |asm| asm.push(R15));
    expect("pop rbp", |asm| asm.pop(RBP));
    expect("call qword ptr [r12+8]", |asm| asm.call_through(memory));
    expect("jmp qword ptr [r12+8]", |asm| asm.jump_through(memory));
    expect("ret", |asm| asm.ret());
}

#[test]
fn vector_instructions_of_other_forms_read_back() {
    let [a, b, c] = [Ymm(1), Ymm(10), Ymm(15)];
    let memory = Address::at(R12, 8);
    expect("vaddss xmm1,xmm10,xmm15", |asm| asm.binary(VADDSS, a, b, c));
    expect("vucomiss xmm1,xmm10", |asm| asm.unary(VUCOMISS, a, b));
    expect("vinsertf128 ymm1,ymm10,xmm15,1", |asm| asm.binary(INSERT_UPPER_HALF, a, b, c));
    expect("vpmaskmovd ymm1,ymm10,[r12+8]", |asm| asm.binary(VPMASKMOVD, a, b, memory));
    expect("vroundps ymm1,ymm10,9", |asm| asm.unary(vroundps(Rounding::Down), a, b));
    expect("vroundpd ymm1,ymm10,8", |asm| asm.unary(vroundpd(Rounding::Nearest), a, b));
    expect("vpshufd ymm1,ymm10,1Bh", |asm| asm.unary(vpshufd(0x1b), a, b));
    expect("vpermq ymm1,ymm10,0D8h", |asm| asm.unary(vpermq([0, 2, 1, 3]), a, b));
    expect("vcmpleps ymm1,ymm10,ymm15", |asm| asm.binary(vcmpps(Predicate::LessOrEqual), a, b, c));
    expect("vcmpgtps ymm1,ymm10,ymm15", |asm| asm.binary(vcmpps(Predicate::Greater), a, b, c));
    expect("vcmpunordpd ymm1,ymm10,ymm15", |asm| asm.binary(vcmppd(Predicate::Unordered), a, b, c));
    expect("vshufps ymm1,ymm10,ymm15,88h", |asm| asm.binary(EVEN_LANES, a, b, c));
    expect("vpblendd ymm1,ymm10,ymm15,3", |asm| asm.binary(vpblendd(3), a, b, c));
    expect("vblendvps ymm1,ymm10,ymm15,ymm9", |asm| asm.binary(vblendvps(Ymm(9)), a, b, c));
    expect("vfnmadd213ps ymm1,ymm10,ymm15", |asm| asm.binary(VFMADD213PS.negating(true, false), a, b, c));
    expect("vfmsub231ps ymm1,ymm10,ymm15", |asm| asm.binary(VFMADD231PS.negating(false, true), a, b, c));
    expect("vmovups xmm10,[r12+8]", |asm| asm.load_lower_half(b, memory));
    expect("vmovups [r12+8],ymm10", |asm| asm.store_vector(memory, b));
    expect("vmovups [r12+8],xmm10", |asm| asm.store_lower_half(memory, b));
    expect("vextractf128 xmm1,ymm10,1", |asm| asm.store_upper_half(a, b));
    expect("vmovq [r12+8],xmm10", |asm| asm.store_lowest_quadword(memory, b));
    expect("vmovd r8d,xmm10", |asm| asm.store_lowest_lane(R8, b));
    expect("vmovd xmm10,r8d", |asm| asm.load_lowest_lane(b, R8));
    expect("vmovmskps r8d,ymm10", |asm| asm.sign_bits(R8, b));
    expect("vcvtps2ph xmm1,ymm10,0", |asm| asm.narrow_to_halves(a, b));
    expect("vpslld ymm1,ymm10,3", |asm| asm.shift_words(Shift::Left, a, b, 3));
    expect("vpsrld ymm1,ymm10,3", |asm| asm.shift_words(Shift::Right, a, b, 3));
    expect("vpsrad ymm1,ymm10,3", |asm| asm.shift_words(Shift::ArithmeticRight, a, b, 3));
    expect("vpsrlq ymm1,ymm10,20h", |asm| asm.high_words(a, b));
    expect("vzeroupper", |asm| asm.zero_upper_halves());
}

#[test]
fn jumps_and_constants_are_found_across_the_sections() {
    let (decoded, text) = decode(|asm| {
        let [start, rare] = [asm.mark(), asm.mark()];
        asm.place(start);
        asm.jump_if(Condition::EQUAL, rare);
        asm.cold = true;
        asm.place(rare);
        asm.load_address_of(RAX, start);
        asm.jump(start);
        asm.cold = false;
        asm.splat(1);
        let sevens = asm.splat(7);
        asm.binary(vpblendd(1), Ymm(0), Ymm(0), sevens);
    });
    let [to_rare, blend, address, back] = decoded[..] else { panic!("{decoded:?}") };
    assert_eq!((to_rare.op0_kind(), to_rare.near_branch_target()), (OpKind::NearBranch64, address.ip()));
    assert_eq!((address.ip_rel_memory_address(), back.near_branch_target()), (0, 0));
    assert_eq!(text[blend.ip_rel_memory_address() as usize..], *[7u32.to_le_bytes(); VECTOR_LANES].as_flattened());
}
