//! Every encoding is read back by iced-x86, a decoder that shares nothing with the assembler.

use super::*;
use iced_x86::{Decoder, DecoderOptions, Instruction, OpKind};

use Extension::{Avx2, Avx512};

const GENERAL_REGISTERS: u8 = Avx2.registers(Bank::General);

fn decode(extension: Extension, emit: impl FnOnce(&mut Assembler)) -> (Vec<Instruction>, Vec<u8>) {
    let mut asm = Assembler::new(extension);
    emit(&mut asm);
    let length = asm.sections.iter().map(Vec::len).sum();
    let text = asm.finish();
    (Decoder::new(64, &text[..length], DecoderOptions::NONE).into_iter().collect(), text)
}

fn only(extension: Extension, emit: impl FnOnce(&mut Assembler)) -> Instruction {
    let (instructions, _) = decode(extension, emit);
    assert_eq!(instructions.len(), 1, "{instructions:?}");
    instructions[0]
}

#[track_caller]
fn expect(text: &str, emit: impl FnOnce(&mut Assembler)) {
    assert_eq!(only(Avx2, emit).to_string(), text);
}

#[track_caller]
fn expect_wide(text: &str, emit: impl FnOnce(&mut Assembler)) {
    assert_eq!(only(Avx512, emit).to_string(), text);
}

fn mnemonic(instruction: &Instruction) -> String {
    format!("{:?}", instruction.mnemonic()).to_uppercase()
}

fn register_numbers(instruction: &Instruction) -> Vec<u8> {
    (0..instruction.op_count()).map(|operand| instruction.op_register(operand).number() as u8).collect()
}

/// AVX-512 adds the size of the elements to the names of its logic.
fn has_name(instruction: &Instruction, name: &str) -> bool {
    [name.to_owned(), format!("{name}D")].contains(&mnemonic(instruction))
}

#[test]
fn each_vector_instruction_has_its_name_and_any_registers() {
    for extension in [Avx2, Avx512] {
        let count = extension.registers(Bank::Vector);
        let is_whole = |register: iced_x86::Register| register.size() == extension.vector_bytes();
        for (a, b) in (0..count).flat_map(|a| (0..count).map(move |b| (a, b))) {
            for &(name, op) in vector::ONE_SOURCE {
                let decoded = only(extension, |asm| asm.unary(op, Vector(a), Vector(b)));
                assert!(has_name(&decoded, name) && register_numbers(&decoded) == [a, b], "{name}: {decoded}");
                assert!(is_whole(decoded.op0_register()) || is_whole(decoded.op1_register()), "{decoded}");
            }
            let c = (a + 3 * b) % count;
            for &(name, op) in vector::TWO_SOURCES {
                let decoded = only(extension, |asm| asm.binary(op, Vector(a), Vector(b), Vector(c)));
                assert!(has_name(&decoded, name) && register_numbers(&decoded) == [a, b, c], "{name}: {decoded}");
                assert!(is_whole(decoded.op0_register()), "{decoded}");
            }
            for &(name, op) in vector::COMPARISONS {
                let decoded = only(extension, |asm| match extension {
                    Avx2 => asm.binary(op.into_vector(), Vector(a % 8), Vector(b), Vector(c)),
                    Avx512 => asm.compare(op, Lanes::All, Mask(a % 8), Vector(b), Vector(c)),
                });
                assert!(has_name(&decoded, name) && register_numbers(&decoded) == [a % 8, b, c], "{name}: {decoded}");
            }
        }
    }
}

#[test]
fn short_displacements_count_in_the_size_of_each_instructions_operand() {
    for displacement in [1, 2, 4, 8, 16, 32, 64, -64, 127 * 64, 128 * 64, -128 * 64, 127 * 4, 128 * 4] {
        let address = Address::at(R13, displacement);
        for source in [Operand::Memory(address), Operand::Repeated(address)] {
            let (decoded, _) = decode(Avx512, |asm| {
                for &(_, op) in vector::ONE_SOURCE {
                    asm.unary(op, Vector(20), source);
                }
                for &(_, op) in vector::TWO_SOURCES {
                    asm.binary(op, Vector(20), Vector(3), source);
                }
            });
            let reads = |it: &&Instruction| it.op_kinds().any(|kind| kind == OpKind::Memory);
            assert_eq!(decoded.iter().filter(reads).count(), vector::ONE_SOURCE.len() + vector::TWO_SOURCES.len());
            for instruction in decoded.iter().filter(reads) {
                assert_eq!(instruction.memory_displacement64() as i32, displacement, "{instruction}");
                assert!(source == address.into() || instruction.memory_size().size() == 4, "{instruction}");
            }
        }
    }
}

#[test]
fn every_base_index_scale_and_displacement_is_kept() {
    let indices = (0..GENERAL_REGISTERS).map(Gpr).filter(|&register| register != RSP);
    let indices = indices.flat_map(|register| [1, 2, 4, 8].map(|scale| Some(Index { register, scale })));
    for index in indices.chain([None]) {
        for base in (0..GENERAL_REGISTERS).map(Gpr) {
            for displacement in [0, 1, -128, 127, 128, -129, i32::MAX, i32::MIN] {
                let address = Address::Based { base, index, displacement };
                let plain = only(Avx2, |asm| asm.load(Width::Word, R13, address));
                let [with_vex, with_evex] =
                    [Avx2, Avx512].map(|it| only(it, |asm| asm.binary(VADDPS, Vector(1), Vector(9), address)));
                for decoded in [plain, with_vex, with_evex] {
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
    expect("movsx esi,r8w", |asm| asm.load_signed_half(RSI, R8));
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
        expect(&format!("cmov{name} ebx,r8d"), |asm| asm.load_if(Width::Word, condition, RBX, R8));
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
    expect("blsi r8d,[r12+8]", |asm| asm.lowest_bit(R8, memory));
    expect("prefetcht0 [r12+8]", |asm| asm.prefetch(memory));
    expect("prefetchw [r12+8]", |asm| asm.prefetch_to_write(memory));
    expect("push r15", |asm| asm.push(R15));
    expect("pop rbp", |asm| asm.pop(RBP));
    expect("call qword ptr [r12+8]", |asm| asm.call_through(memory));
    expect("jmp qword ptr [r12+8]", |asm| asm.jump_through(memory));
    expect("ret", |asm| asm.ret());
}

#[test]
fn vector_instructions_of_other_forms_read_back() {
    let [a, b, c] = [Vector(1), Vector(10), Vector(15)];
    let memory = Address::at(R12, 8);
    expect("vaddss xmm1,xmm10,xmm15", |asm| asm.binary(VADDSS, a, b, c));
    expect("vucomiss xmm1,xmm10", |asm| asm.unary(VUCOMISS, a, b));
    expect("vinsertf128 ymm1,ymm10,xmm15,1", |asm| asm.join_halves(a, b, c));
    expect("vpmaskmovd ymm1,ymm10,[r12+8]", |asm| asm.binary(VPMASKMOVD, a, b, memory));
    expect("vroundps ymm1,ymm10,9", |asm| asm.unary(vroundps(Rounding::Down), a, b));
    expect("vroundpd ymm1,ymm10,8", |asm| asm.unary(vroundpd(Rounding::Nearest), a, b));
    expect("vpshufd ymm1,ymm10,1Bh", |asm| asm.unary(vpshufd(0x1b), a, b));
    expect("vpermq ymm1,ymm10,0D8h", |asm| asm.unary(vpermq([0, 2, 1, 3]), a, b));
    expect("vcmpleps ymm1,ymm10,ymm15", |asm| asm.binary(vcmpps(Predicate::LessOrEqual).into_vector(), a, b, c));
    expect("vcmpgtps ymm1,ymm10,ymm15", |asm| asm.binary(vcmpps(Predicate::Greater).into_vector(), a, b, c));
    expect("vcmpunordpd ymm1,ymm10,ymm15", |asm| asm.binary(vcmppd(Predicate::Unordered).into_vector(), a, b, c));
    expect("vshufps ymm1,ymm10,ymm15,88h", |asm| asm.binary(EVEN_LANES, a, b, c));
    expect("vpblendd ymm1,ymm10,ymm15,3", |asm| asm.binary(vpblendd(3), a, b, c));
    expect("vblendvps ymm1,ymm10,ymm15,ymm9", |asm| asm.binary(vblendvps(Vector(9)), a, b, c));
    expect("vfnmadd213ps ymm1,ymm10,ymm15", |asm| asm.binary(VFMADD213PS.negating(true, false), a, b, c));
    expect("vfmsub231ps ymm1,ymm10,ymm15", |asm| asm.binary(VFMADD231PS.negating(false, true), a, b, c));
    expect("vmovups xmm10,[r12+8]", |asm| asm.load_group(b, 0, memory));
    expect("vmovups [r12+8],ymm10", |asm| asm.store_vector(memory, b));
    expect("vmovups [r12+8],xmm10", |asm| asm.store_group(memory, b, 0));
    expect("vextractf128 xmm1,ymm10,1", |asm| asm.upper_half(a, b));
    expect("vmovq [r12+8],xmm10", |asm| asm.store_lowest_quadword(memory, b));
    expect("vmovss xmm10,[r12+8]", |asm| asm.unary(VMOVSS, b, memory));
    expect("vpinsrb xmm1,xmm10,[r12+8],0Ch", |asm| asm.binary(insert_in_lane(1, 3), a, b, memory));
    expect("vpinsrw xmm1,xmm10,[r12+8],6", |asm| asm.binary(insert_in_lane(2, 3), a, b, memory));
    expect("vinsertps xmm1,xmm10,[r12+8],30h", |asm| asm.binary(insert_in_lane(4, 3), a, b, memory));
    expect("vmovq xmm10,[r12+8]", |asm| asm.unary(VMOVQ, b, memory));
    expect("vmovhps xmm1,xmm10,[r12+8]", |asm| asm.binary(VMOVHPS, a, b, memory));
    expect("vperm2f128 ymm1,ymm10,ymm15,31h", |asm| asm.binary(UPPER_GROUPS, a, b, c));
    expect("vptest ymm10,[r12+8]", |asm| asm.unary(VPTEST, b, memory));
    expect("vmovd r8d,xmm10", |asm| asm.store_lowest_lane(R8, b));
    expect("vmovd xmm10,r8d", |asm| asm.load_lowest_lane(b, R8));
    expect("vmovmskps r8d,ymm10", |asm| asm.sign_bits(R8, b));
    expect("vcvtps2ph xmm1,ymm10,0", |asm| asm.narrow_to_halves(a, b));
    expect("vpslld ymm1,ymm10,3", |asm| asm.shift_words(Shift::Left, a, b, 3));
    expect("vpsrld ymm1,ymm10,3", |asm| asm.shift_words(Shift::Right, a, b, 3));
    expect("vpsrad ymm1,ymm10,3", |asm| asm.shift_words(Shift::ArithmeticRight, a, b, 3));
    expect("vpsrlq ymm1,ymm10,20h", |asm| asm.high_words(a, b));
    expect("vpsraw ymm1,ymm10,8", |asm| asm.high_bytes(a, b));
    expect("vzeroupper", |asm| asm.zero_upper_halves());
}

#[test]
fn instructions_of_other_forms_read_back_with_avx512() {
    let [a, b, c] = [Vector(1), Vector(26), Vector(17)];
    let [j, k, l] = [Mask(1), Mask(6), Mask(7)];
    let memory = Address::at(R12, 64);
    expect_wide("vaddss xmm1,xmm26,[r12+40h]", |asm| asm.binary(VADDSS, a, b, memory));
    expect_wide("vucomiss xmm1,xmm26", |asm| asm.unary(VUCOMISS, a, b));
    expect_wide("vinsertf32x8 zmm1,zmm26,[r12+40h],1", |asm| asm.join_halves(a, b, memory));
    expect_wide("vextractf32x8 ymm1,zmm26,1", |asm| asm.upper_half(a, b));
    expect_wide("vmovups xmm26,[r12+40h]", |asm| asm.load_group(b, 0, memory));
    expect_wide("vinsertf32x4 zmm26,zmm26,[r12+40h],3", |asm| asm.load_group(b, 3, memory));
    expect_wide("vmovups [r12+40h],xmm26", |asm| asm.store_group(memory, b, 0));
    expect_wide("vextractf32x4 [r12+40h],zmm26,2", |asm| asm.store_group(memory, b, 2));
    expect_wide("vmovups [r12+40h],zmm26", |asm| asm.store_vector(memory, b));
    expect_wide("vrndscaleps zmm1,zmm26,9", |asm| asm.unary(vroundps(Rounding::Down), a, b));
    expect_wide("vrndscalepd zmm1,zmm26,8", |asm| asm.unary(vroundpd(Rounding::Nearest), a, b));
    expect_wide("vpshufd zmm1,zmm26,1Bh", |asm| asm.unary(vpshufd(0x1b), a, b));
    expect_wide("vshufps zmm1,zmm26,zmm17,88h", |asm| asm.binary(EVEN_LANES, a, b, c));
    expect_wide("vmovd [r12+40h],xmm26", |asm| asm.store_lowest_lane(memory, b));
    expect_wide("vmovd xmm26,r8d", |asm| asm.load_lowest_lane(b, R8));
    expect_wide("vpbroadcastd zmm26,r8d", |asm| asm.load_every_lane(b, R8));
    expect_wide("vcvtps2ph ymm1,zmm26,0", |asm| asm.narrow_to_halves(a, b));
    expect_wide("vpslld zmm17,zmm26,3", |asm| asm.shift_words(Shift::Left, c, b, 3));
    expect_wide("vpsrlq zmm17,zmm26,20h", |asm| asm.high_words(c, b));
    for (name, op) in [("and", Logic::And), ("andn", Logic::AndNot), ("or", Logic::Or), ("xor", Logic::Xor)] {
        expect_wide(&format!("k{name}w k1,k6,k7"), |asm| asm.logic(op, j, k, l));
    }
    expect_wide("knotw k1,k6", |asm| asm.invert(j, k));
    expect_wide("kmovw k1,[r12+40h]", |asm| asm.load_mask(j, memory));
    expect_wide("kmovw [r12+40h],k6", |asm| asm.store_mask(memory, k));
    expect_wide("kmovw k6,r8d", |asm| asm.mask_from_bits(k, R8));
    expect_wide("kmovw r8d,k6", |asm| asm.bits_of_mask(R8, k));
    expect_wide("kortestw k6,k6", |asm| asm.test_mask(k));
    expect_wide("kortestw k1,k6", |asm| asm.test_union(j, k));
    expect_wide("kshiftrw k1,k6,8", |asm| asm.shift_mask_down(j, k, 8));
    expect_wide("vpmovd2m k6,zmm26", |asm| asm.mask_from_signs(k, b));
    expect_wide("vpmovm2d zmm26,k6", |asm| asm.words_from_mask(b, k));
    expect_wide("vpmovm2q zmm26,k6", |asm| asm.quadwords_from_mask(b, k));
    expect_wide("vpcmpneqd k1{k6},zmm26,zmm17", |asm| asm.compare(vpcmpd(Order::NotEqual), Lanes::Only(k), j, b, c));
    expect_wide("vptestmd k1,zmm26,zmm17", |asm| asm.compare(VPTESTMD, Lanes::All, j, b, c));
    expect_wide("vpcmpltud k1,zmm26,zmm17", |asm| asm.compare(vpcmpud(Order::Less), Lanes::All, j, b, c));
    expect_wide("vcmpunordpd k1,zmm26,zmm17", |asm| asm.compare(vcmppd(Predicate::Unordered), Lanes::All, j, b, c));
    expect_wide("vpblendmd zmm1{k6},zmm26,zmm17", |asm| asm.binary_in(Lanes::Only(k), VPBLENDMD, a, b, c));
    expect_wide("vmovups zmm26{k6}{z},[r12+40h]", |asm| asm.load_in(Lanes::ZeroOutside(k), b, memory));
    expect_wide("vpmovdb [r12+40h]{k6},zmm26", |asm| asm.store_in(Lanes::Only(k), Length::Whole, 1, memory, b));
    expect_wide("vpmovdw [r12+40h],ymm26", |asm| asm.store_in(Lanes::All, Length::Bits256, 2, memory, b));
    expect_wide("vmovups [r12+40h]{k6},ymm26", |asm| asm.store_in(Lanes::Only(k), Length::Bits256, 4, memory, b));
    expect_wide("vpmovdw ymm1,zmm26", |asm| asm.pack_low_halves(a, b));
}

#[test]
fn jumps_and_constants_are_found_across_the_sections() {
    let (decoded, text) = decode(Avx2, |asm| {
        let [start, rare] = [asm.mark(), asm.mark()];
        asm.place(start);
        asm.jump_if(Condition::EQUAL, rare);
        asm.begin_cold();
        asm.place(rare);
        asm.load_address_of(RAX, start);
        asm.jump(start);
        asm.end_cold();
        asm.splat(1);
        let sevens = asm.splat(7);
        asm.binary(vpblendd(1), Vector(0), Vector(0), sevens);
    });
    let [to_rare, blend, address, back] = decoded[..] else { panic!("{decoded:?}") };
    assert_eq!((to_rare.op0_kind(), to_rare.near_branch_target()), (OpKind::NearBranch64, address.ip()));
    assert_eq!((address.ip_rel_memory_address(), back.near_branch_target()), (0, 0));
    assert_eq!(text[blend.ip_rel_memory_address() as usize..], *[7u32.to_le_bytes(); Avx2.lanes()].as_flattened());
}
