import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;
import run.endive.wasm.Parser;
import run.endive.wasm.WasmModule;
import run.endive.wasm.types.Instruction;
import run.endive.wasm.types.OpCode;

/**
 * A step of the build, which points the library's classes at the short methods of FlatMemory.
 *
 * <p>Endive compiles every load, store and loop to a chain of general calls. HotSpot inlines only
 * so many bytes into one method, so most of those would stay calls, many times slower than the
 * access itself. The arguments are the WebAssembly module and the folder of its classes.
 */
public final class Streamline {
    private static final String FLAT_MEMORY = "assignor/kafka/internal/FlatMemory";
    private static final String MEMORY = "Lrun/endive/runtime/Memory;";
    private static final Set<OpCode> WORD_ACCESSES = Set.of(
        OpCode.I32_LOAD, OpCode.I64_LOAD, OpCode.I64_LOAD32_S, OpCode.I64_LOAD32_U,
        OpCode.I32_STORE, OpCode.I64_STORE, OpCode.I64_STORE32);

    private Streamline() {}

    public static void main(String[] arguments) throws IOException {
        WasmModule module = Parser.parse(Path.of(arguments[0]));
        try (var files = Files.newDirectoryStream(Path.of(arguments[1]), "RustMachineFuncGroup_*.class")) {
            for (Path file : files) {
                var functions = new ClassNode();
                new ClassReader(Files.readAllBytes(file)).accept(functions, 0);
                for (MethodNode method : functions.methods) {
                    if (method.name.startsWith("func_")) {
                        // The module imports nothing, so a function's number is that of its body.
                        int number = Integer.parseInt(method.name.substring("func_".length()));
                        rewrite(method, module.codeSection().getFunctionBody(number).instructions());
                    }
                }
                var writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
                functions.accept(writer);
                Files.write(file, writer.toByteArray());
            }
        }
    }

    private static void rewrite(MethodNode method, List<? extends Instruction> source) {
        // A function's last two arguments are the memory and the instance.
        int memory = (Type.getArgumentsAndReturnSizes(method.desc) >> 2) - 3;
        List<MethodInsnNode> accesses = new ArrayList<>();
        for (AbstractInsnNode node : method.instructions.toArray()) {
            if (!(node instanceof MethodInsnNode)) {
                continue;
            }
            var call = (MethodInsnNode) node;
            if (call.name.matches("memory(Read|Write)(Int|Long)")) {
                accesses.add(call);
            } else if (call.name.matches("(read|write)Global")
                    && call.getPrevious().getPrevious().getOpcode() == Opcodes.ICONST_0) {
                ((VarInsnNode) call.getPrevious()).var = memory;
                call.desc = call.desc.replace("Lrun/endive/runtime/Instance;", MEMORY);
                redirect(call, call.name.replace("Global", "StackPointer"));
            } else if (call.name.equals("checkInterruption") && call.getNext().getOpcode() == Opcodes.ALOAD) {
                // This one comes before a call. Only loops can take long.
                method.instructions.remove(call);
            } else if (call.name.equals("checkInterruption")) {
                method.instructions.insertBefore(call, new VarInsnNode(Opcodes.ALOAD, memory));
                call.desc = "(" + MEMORY + ")V";
                redirect(call, "countTurn");
            }
        }
        // Only the module says which accesses are aligned. If Endive has left out unreachable ones,
        // the two lists do not pair up, and the function keeps the general calls.
        Instruction[] words = source.stream()
            .filter(instruction -> WORD_ACCESSES.contains(instruction.opcode())).toArray(Instruction[]::new);
        for (int index = 0; words.length == accesses.size() && index < words.length; index++) {
            if (1 << words[index].operand(0) >= Integer.BYTES) {
                redirect(accesses.get(index), accesses.get(index).name.replace("memory", "aligned"));
            }
        }
    }

    private static void redirect(MethodInsnNode call, String name) {
        call.owner = FLAT_MEMORY;
        call.name = name;
    }
}
