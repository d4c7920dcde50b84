/* Overflow interrupts. Each CPU has a timer of the HPET, which sends it an NMI as a message. */
#include <asm/apic.h>
#include <asm/hpet.h>
#include <asm/nmi.h>
#include <linux/io.h>

#include "model.h"

enum {
    HPET_TICK_NS = 10,
    LEAST_DELAY_NS = 50, /* to leave the model */
    RETURN_NS = 400,     /* to get from the model back to what was interrupted */
};

#define HPET_ADDRESS 0xfed00000

static nmi_handler_t driver;
static void __iomem *hpet;

static void start_timer(struct model *model, u64 delay_ns)
{
    u32 cpu = smp_processor_id();

    model->alarm_tsc = rdtsc() + delay_ns;
    writel(APIC_DM_NMI, hpet + HPET_Tn_ROUTE(cpu));
    writel(APIC_DEFAULT_PHYS_BASE | cpu << 12, hpet + HPET_Tn_ROUTE(cpu) + sizeof(u32));
    writel(HPET_TN_ENABLE | HPET_TN_32BIT | HPET_TN_FSB, hpet + HPET_Tn_CFG(cpu));
    writel(readl(hpet + HPET_COUNTER) + delay_ns / HPET_TICK_NS, hpet + HPET_Tn_CMP(cpu));
}

/* An alarm may be early, which costs an NMI that the driver never hears of. */
void model_set_alarm(struct model *model, u64 delay_ns)
{
    if (!hpet || model->in_nmi || delay_ns == U64_MAX)
        return;

    /* Otherwise an early alarm could repeat for ever, before any of the code that it waits for. */
    bool returning = in_nmi() || model->place == MODEL_USER;
    u64 now = rdtsc();

    delay_ns = min_t(u64, delay_ns, NSEC_PER_SEC) + (returning ? RETURN_NS : LEAST_DELAY_NS);
    /* One in the past has fired, or was lost while the CPU was offline. */
    if (model->alarm_tsc < now || now + delay_ns + LEAST_DELAY_NS < model->alarm_tsc)
        start_timer(model, delay_ns);
}

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
    struct model *model = this_cpu_ptr(&model_of_cpu);

    if (model->busy) {
        model->turned_away = true;
        return NMI_HANDLED;
    }
    if (model_is_crossing_modes()) {
        start_timer(model, RETURN_NS);
        return NMI_HANDLED;
    }
    model->in_nmi = true;

    enum model_place interrupted = model_move_to(MODEL_KERNEL);

    if (model->overflowed) {
        model->overflowed = false;
        if (!model_drops_interrupts()) {
            driver(type, regs);
            model_charge_interrupt(interrupted);
        }
    }
    model->in_nmi = false;
    model_move_to(interrupted);
    return NMI_HANDLED;
}

void model_take_nmis(nmi_handler_t handler)
{
    static struct nmiaction action = {LIST_HEAD_INIT(action.list), on_nmi, .name = "PMI"};

    if (driver)
        return;
    driver = handler;
    hpet = ioremap(HPET_ADDRESS, HPET_MMAP_SIZE);
    writel(HPET_CFG_ENABLE, hpet + HPET_CFG);
    __register_nmi_handler(NMI_LOCAL, &action);
}
