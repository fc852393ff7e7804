"""Programs that mostly draw. All but pygfx need DISPLAY."""

import os
import re
import sys
import time
from typing import Any

from .measure import ZINK, Result, best_ms, digest, load, np, output


def pygfx() -> Result:
    """A lit torus knot, 20,000 points and a thick line at 1280 by 720, read back each frame."""
    os.environ.update(WGPU_BACKEND_TYPE="Vulkan", VKILN_CONFORMANCE_VERSION="1.4.0.0")
    gfx = load("pygfx")
    canvas = load("rendercanvas.offscreen").RenderCanvas(size=(1280, 720), pixel_ratio=1)
    scene, camera, renderer = gfx.Scene(), gfx.PerspectiveCamera(60, 16 / 9), gfx.WgpuRenderer(canvas)
    cloud = np.random.default_rng(7).standard_normal((20000, 3), np.float32) * 2
    scene.add(gfx.Background.from_color("#203040"), gfx.AmbientLight(), camera.add(gfx.DirectionalLight()))
    scene.add(gfx.Mesh(gfx.torus_knot_geometry(2, 0.6, 256, 32), gfx.MeshStandardMaterial(color="#d08030")))
    scene.add(gfx.Points(gfx.Geometry(positions=cloud), gfx.PointsMaterial(size=3)))
    scene.add(gfx.Line(gfx.Geometry(positions=cloud[:100]), gfx.LineMaterial(thickness=3, color="#40a0ff")))
    camera.local.z = 8
    canvas.request_draw(lambda: renderer.render(scene, camera))
    return {"frame": best_ms(canvas.draw, 5)}, digest(canvas.draw())


def glmark2() -> Result:
    """Through Zink, off screen at 800 by 600. The digest is glmark2's own verdict on each scene that it can judge."""
    scenes = ["build", "texture", "shading:shading=phong", "bump:bump-render=normals", "desktop", "jellyfish", "shadow"]
    chosen = [word for scene in scenes for word in ("-b", f"{scene}:duration=1.5")]
    text = output("glmark2", "--off-screen", *chosen, **ZINK).decode()
    verdicts = re.findall(r"Validation: (\w+)", output("glmark2", "--off-screen", "--validate", *chosen, **ZINK).decode())
    times = {name: float(ms) for name, ms in re.findall(r"\[(\w+)\].*FrameTime: ([\d.]+)", text)}
    return times, [float(verdict != "Failure") for verdict in verdicts]


def eevee() -> Result:
    """Blender's EEVEE through Zink, on a smooth monkey over a floor, at 640 by 360 with four samples."""
    # As a Python module, Blender reads no preferences and no arguments, so it always draws with OpenGL.
    os.environ.update(ZINK)
    bpy = load("bpy")
    bpy.data.objects.remove(bpy.data.objects["Cube"])
    bpy.ops.mesh.primitive_plane_add(size=20, location=(0, 0, -1.5))
    bpy.ops.mesh.primitive_monkey_add(size=3)
    bpy.ops.object.subdivision_set(level=2)
    scene = bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y = 640, 360
    scene.render.filepath = os.path.abspath("frame.png")
    scene.eevee.taa_render_samples = 4
    times = {"frame": best_ms(lambda: bpy.ops.render.render(write_still=True), 3)}
    if "zink" not in load("gpu").platform.renderer_get():
        sys.exit("Blender did not render through Zink")
    return times, digest(bpy.data.images.load(scene.render.filepath).pixels[:])


def qml_frames(source: str) -> Result:
    """Shows a scene at 1280 by 720, and counts up its property `frame`."""
    os.environ.update(QSG_RHI_BACKEND="vulkan", QSG_RENDER_LOOP="basic", QSG_NO_VSYNC="1", QT_QPA_PLATFORM="xcb")
    os.environ.update(QT_QPA_UPDATE_IDLE_TIME="0", QSG_RHI_DISABLE_DISK_CACHE="1")
    application = load("PySide6.QtGui").QGuiApplication([])
    with open("scene.qml", "w") as file:
        file.write(source)
    view = load("PySide6.QtQuick").QQuickView(load("PySide6.QtCore").QUrl.fromLocalFile("scene.qml"))
    shown: list[float] = []

    def advance() -> None:
        shown.append(time.perf_counter())
        if len(shown) < 40:
            view.rootObject().setProperty("frame", len(shown))
        else:
            application.exit()

    view.frameSwapped.connect(advance, load("PySide6.QtCore").Qt.QueuedConnection)
    view.show()
    application.exec()
    picture = view.grabWindow()
    return {"frame": 1000 * float(np.median(np.diff(shown)))}, digest(np.array(picture.constBits()))


def quick() -> Result:
    """Qt Quick: 120 turning cards with gradients and text, under a blurred panel."""
    return qml_frames("""
        import QtQuick
        import QtQuick.Effects
        Rectangle {
            id: root; width: 1280; height: 720; color: "#202830"
            property int frame: 0
            Grid {
                id: cards; columns: 12; spacing: 6
                Repeater {
                    model: 120
                    Rectangle {
                        width: 100; height: 66; radius: 10; opacity: 0.9; rotation: (root.frame + index) % 20 - 10
                        gradient: Gradient {
                            GradientStop { position: 0; color: Qt.hsla(index / 120, 0.7, 0.6, 1) }
                            GradientStop { position: 1; color: "#303040" }
                        }
                        Text { anchors.centerIn: parent; text: "Card " + index; font.pixelSize: 20; color: "white" }
                    }
                }
            }
            MultiEffect { source: cards; x: 340; y: 160; width: 600; height: 400; blurEnabled: true; blur: 0.8 }
        }""")


def quick3d() -> Result:
    """Qt Quick 3D: 35 turning metal spheres and their shadows on a floor."""
    return qml_frames("""
        import QtQuick
        import QtQuick3D
        View3D {
            id: root; width: 1280; height: 720
            property int frame: 0
            environment: SceneEnvironment { clearColor: "#405070"; backgroundMode: SceneEnvironment.Color }
            PerspectiveCamera { y: 400; z: 650; eulerRotation.x: -35; clipFar: 2500 }
            DirectionalLight { eulerRotation: Qt.vector3d(-50, 30, 0); castsShadow: true }
            PointLight { y: 300; brightness: 4 }
            Model {
                source: "#Rectangle"; y: -50; scale: Qt.vector3d(16, 16, 1); eulerRotation.x: -90
                materials: PrincipledMaterial { baseColor: "#909090"; roughness: 0.8 }
            }
            Node {
                eulerRotation.y: root.frame
                Repeater3D {
                    model: 35
                    Model {
                        source: "#Sphere"; x: (index % 7 - 3) * 130; z: (Math.floor(index / 7) - 2) * 130
                        materials: PrincipledMaterial {
                            baseColor: Qt.hsla(index / 35, 0.6, 0.5, 1); metalness: 0.5; roughness: 0.3
                        }
                    }
                }
            }
        }""")


def pyvista() -> Result:
    """Through Zink at 800 by 600, read back each frame: a volume of 96 cubed, and a surface in it."""
    os.environ.update(ZINK)
    library = load("pyvista")
    x, y, z = np.meshgrid(*[np.linspace(-6, 6, 96, dtype=np.float32)] * 3)
    grid = library.ImageData(dimensions=x.shape)
    grid["density"] = (np.sin(x) * np.cos(y) + np.sin(y) * np.cos(z) + np.sin(z) * np.cos(x)).ravel()
    times, numbers = {}, []
    for name in ("volume", "surface"):
        plotter = library.Plotter(off_screen=True, window_size=(800, 600))
        if name == "volume":
            plotter.add_volume(grid, opacity="sigmoid", shade=True)
        else:
            plotter.add_mesh(grid.contour([0.5]), smooth_shading=True)
        plotter.show(auto_close=False)

        def frame(plotter: Any = plotter) -> Any:
            plotter.camera.Azimuth(2)
            plotter.render()
            return plotter.screenshot()

        times[name] = best_ms(frame, 4)
        numbers += digest(frame())
        if "zink" not in plotter.render_window.ReportCapabilities():
            sys.exit("VTK did not render through Zink")
        plotter.close()
    return times, numbers
